package dev.sortie.pools.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.runner.JournalRecord;
import dev.sortie.runner.local.SharedDisk;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.util.Collection;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads, in one trip, what has been added to the journals of a pool's jobs, and their heartbeats. */
final class JournalReader {
    /** The folder in which the server records the attempts that it has withdrawn. */
    static final String SERVER = "jobs/server";

    private static final Pattern OWN_RECORD = Pattern.compile("@([ADX]) (\\S+) ;");

    private boolean withServers;

    /** Passes each record on with its job, or with null for the server's own. Returns how many bytes were new. */
    long read(
            QueueStatusCache.Commands shell,
            Collection<Allocation> jobs,
            BiConsumer<@Nullable Allocation, JournalRecord> records)
            throws IOException {
        ShellScript script = SharedDisk.afreshFunction().include(JournalReader.class, "journals.sh");
        jobs.forEach(job -> script.call("read_journal", "jobs/" + job.name, job.journalOffset));
        if (withServers) {
            script.call("read_journal", SERVER, 0);
        } else {
            script.call("echo", "\1");
        }
        String[] parts = shell.run(script.text()).split("\1", -1);
        if (parts.length != jobs.size() + 2) {
            throw new IOException("a job's journal is damaged");
        }
        long read = 0;
        int next = 1;
        for (Allocation job : jobs) {
            String part = parts[next++];
            job.beat(part.substring(0, part.indexOf('\n')));
            String text = whole(part, job.inQueue());
            job.journalOffset += text.getBytes(UTF_8).length;
            read += text.length();
            text.lines().forEach(line -> take(job, line, records));
        }
        whole(parts[next], false)
                .lines()
                .forEach(line -> JournalRecord.parse(line).ifPresent(it -> records.accept(null, it)));
        withServers = false;
        return read;
    }

    /** Has the next read include the server's own journal. */
    void withServers() {
        withServers = true;
    }

    /** Has the next read start from the beginning of every journal. */
    void rewind(Collection<Allocation> jobs) {
        withServers();
        for (Allocation job : jobs) {
            job.journalOffset = 0;
            job.taken = 0;
        }
    }

    /** The whole lines. NFS shows zeros where a write has yet to arrive, so those are waited for while the job lives. */
    private static String whole(String part, boolean growing) {
        String text = part.substring(part.indexOf('\n') + 1);
        int end = growing && text.indexOf('\0') >= 0 ? text.indexOf('\0') : text.length();
        return text.substring(0, text.lastIndexOf('\n', end - 1) + 1);
    }

    private static void take(Allocation job, String line, BiConsumer<@Nullable Allocation, JournalRecord> records) {
        Matcher own = OWN_RECORD.matcher(line).region(Math.max(0, line.lastIndexOf('@')), line.length());
        if (!own.matches()) {
            JournalRecord.parse(line).ifPresent(it -> records.accept(job, it));
            return;
        }
        switch (own.group(1)) {
            case "A" -> job.node = own.group(2);
            case "D" -> job.closed = "expired".equals(job.closed) ? job.closed : own.group(2);
            default -> {
                job.exit = own.group(2);
                job.exitedAt = System.nanoTime();
            }
        }
    }
}
