package dev.sortie.e2e.hosts;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.kit.Harness;
import dev.sortie.model.RunId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What crosses the link to an SSH host, counted by a relay in front of a real OpenSSH server. */
@Tag("testbed")
class TransfersIT {
    private static final int MB = 1 << 20;

    @RegisterExtension
    static final Harness sortie = new Harness();

    @AutoClose
    static final Relay link =
            Harness.unchecked(() -> new Relay(Integer.parseInt(Harness.testbed("TESTBED_SSH_PORT_ONE"))));

    @BeforeEach
    void useTheRelay() throws IOException {
        configure("");
        link.reset();
    }

    private static void configure(String more) throws IOException {
        Path config = Files.writeString(
                sortie.home.resolve("ssh_config"),
                "Host tb-one\n  Port " + link.port() + "\n  HostKeyAlias [127.0.0.1]:"
                        + Harness.testbed("TESTBED_SSH_PORT_ONE") + "\nMatch all\nInclude "
                        + Harness.testbed("TESTBED_SSH_CONFIG") + "\n");
        sortie.configure(Harness.lab("tb-one", "cpus: 2, " + more)
                .replace(Harness.testbed("TESTBED_SSH_CONFIG"), config.toString()));
    }

    private static void steps(String steps) {
        sortie.experiment(
                "pool: lab\ndefaults: {files: [], env: {SHARED: " + sortie.shared + "}}\nsteps:\n" + steps.indent(2));
    }

    /** Writes a file that does not compress, and returns what sha256sum says of it. */
    private static String writeRandom(String name, int megabytes) {
        return Harness.system("cd " + sortie.folder + "; head -c " + megabytes + "M /dev/urandom > " + name
                + "; sha256sum < " + name);
    }

    @Test
    void anInputCrossesOnceAlsoIfItIsOverTheCachesLimitAndAnOutputIsNotSentBack() throws IOException {
        configure("cache_limit: 10MB");
        String sum = writeRandom("big", 20);
        steps("""
                read: {matrix: {i: 1..4}, inputs: [big], run: 'sha256sum < big > sum'}
                resumed: {after: read, workspace: resume, matrix: {i: 1..2}, inputs: [big], run: 'sha256sum < big > sum'}
                """);
        sortie.finish(0);
        assertThat(sortie.folder.resolve("out/read/4/sum")).hasContent(sum);
        assertThat(sortie.folder.resolve("out/resumed/2/sum")).hasContent(sum);
        assertThat(link.up.bytes.get())
                .as("the file and the timing of the link")
                .isBetween(20L * MB, 30L * MB);
        assertThat(link.down.bytes.get()).isLessThan(MB);

        configure("");
        link.reset();
        steps("""
                make: {outputs: [made], run: 'mkdir made; head -c 20M /dev/urandom > made/a; head -c 12M /dev/urandom > made/b'}
                copy: {matrix: {i: 1..3}, inputs: ["make:made"], run: 'cat made/* | wc -c > size'}
                link: {inputs: {made: {source: "make:made", read_only: true}}, run: 'cat made/* | wc -c > size'}
                """);
        sortie.finish(0);
        assertThat(sortie.folder.resolve("out/copy/3/size")).hasContent("" + 32 * MB);
        assertThat(sortie.folder.resolve("out/link/size")).hasContent("" + 32 * MB);
        assertThat(link.up.bytes.get()).isLessThan(2L * MB);
    }

    @Test
    void aSlotKeepsItsCopyAndACachedFileThatWasChangedOrPurgedIsSentAgain() throws IOException {
        String sum = writeRandom("big", 5);
        steps("""
                s: {matrix: {i: 1..3}, resources: {cpus: 2}, inputs: [big], run: 'sha256sum < big > sum; stat -c "%i %z" big >> $SHARED/copies; echo ${PWD%/work/*} > site'}
                """);
        sortie.finish(0);
        assertThat(Set.copyOf(sortie.lines("copies")))
                .as("the copies that three tasks had")
                .hasSize(1);

        String site = Files.readString(sortie.folder.resolve("out/s/1/site")).strip();
        for (String damage : List.of("printf x | dd bs=1 seek=7 conv=notrunc of=$file", "rm $file")) {
            Harness.on("tb-one", "file=$(ls " + site + "/cache/*/" + sum.substring(0, 64) + ".*) && " + damage);
            sortie.finish(0);
            assertThat(sortie.folder.resolve("out/s/3/sum")).as(damage).hasContent(sum);
        }
    }

    @Test
    void aCutTransferGoesOnFromWhereItWasInBothDirections() {
        String sum = writeRandom("big", 60);
        steps("s: {inputs: [big], outputs: [sum, back], run: 'sha256sum < big > sum; (echo; cat big) > back'}");
        link.up.cutAt.set(50L * MB);
        link.down.cutAt.set(50L * MB);
        sortie.finish(0);
        assertThat(List.of(link.up.cutAt.get(), link.down.cutAt.get()))
                .as("both were cut")
                .containsOnly(Long.MAX_VALUE);
        assertThat(sortie.folder.resolve("out/s/sum")).hasContent(sum);
        assertThat(Harness.system("tail -c +2 " + sortie.folder.resolve("out/s/back") + " | sha256sum"))
                .isEqualTo(sum);
        assertThat(List.of(link.up.bytes.get(), link.down.bytes.get()))
                .allSatisfy(it -> assertThat(it).isLessThan(80L * MB));
    }

    @Test
    void holesStayHoles() {
        Harness.system("cd " + sortie.folder + "; truncate -s 64M sparse; echo end >> sparse");
        steps(
                "s: {inputs: [sparse], outputs: [used, back], run: 'du -k sparse | cut -f1 > used; truncate -s 32M back; tail -c 4 sparse >> back'}");
        sortie.finish(0);
        assertThat(Harness.system("cd " + sortie.folder + "/out/s; cat used; du -k back | cut -f1")
                        .lines())
                .allSatisfy(it -> assertThat(Integer.parseInt(it)).isLessThan(1024));
        assertThat(sortie.folder.resolve("out/s/back")).hasSize(32 * MB + 4);
    }

    @Test
    void onASlowLinkTextIsCompressedAndALargeFileHoldsUpNoSmallTask() throws IOException {
        // A new server has not timed the link yet.
        sortie.moveTo(sortie.newHome());
        configure("");
        link.up.bytesPerSecond = 12L * MB;
        link.down.bytesPerSecond = 12L * MB;
        Harness.system("cd " + sortie.folder + "; yes 'the same line, again and again' | head -c 80M > text");
        steps("s: {inputs: [text], outputs: [back], run: 'tr a-z A-Z < text > back'}");
        sortie.finish(0);
        assertThat(sortie.folder.resolve("out/s/back")).hasSize(80 * MB);
        assertThat(List.of(link.up.bytes.get(), link.down.bytes.get()))
                .allSatisfy(it -> assertThat(it).isLessThan(20L * MB));

        writeRandom("big", 300);
        steps("s: {inputs: [big], run: 'true'}");
        link.up.bytesPerSecond = 4L * MB;
        RunId large = sortie.submit();
        Harness.until(() -> sortie.api().run(large.text()).activities().stream()
                .anyMatch(it -> it.matches("tb-one: sending files: .* of 300 MB, .*/s")));
        sortie.write("small", "hello");
        assertThat(sortie.run("run", "--pool", "lab", "--files", "small", "--", "cat small")
                        .ok()
                        .out())
                .startsWith("hello");
        assertThat(sortie.counts(large).succeeded()).isZero();
    }
}
