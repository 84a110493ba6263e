package dev.sortie.runner;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Output;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutputSelectorTest {
    private static final Input MOUNT = Input.of("data", Input.Kind.MOUNT, "/mnt/data", null, false);

    private static OutputSelector selector(String... outputs) {
        return new OutputSelector(SampleTasks.task(
                List.of(MOUNT),
                Stream.of(outputs)
                        .map(it -> new Output(it, it.startsWith("maybe"), false))
                        .toList()));
    }

    private static Tree.Entry file(String path) {
        return new Tree.Entry(path, Hash.ofParts(List.of(path)), 1, 0644);
    }

    @Test
    void aFolderBringsAllThatIsInItAndNothingOutsideTheWorkspaceCounts() {
        OutputSelector selector = selector("out", "**/*.txt");
        assertThat(Stream.of("out/a/b", "outer", "a/b.txt", "a/b.log", "../c.txt", "out/../../d", "/e.txt")
                        .filter(selector::select))
                .containsExactly("out/a/b", "a/b.txt");
        assertThat(selector.problem()).isNull();
    }

    @Test
    void theFirstOutputThatIsMissingIsNamedAndTheOthersAreKept() {
        OutputSelector selector = selector("maybe", "a", "b", "c");
        selector.select("a");
        assertThat(selector.result(List.of(file("a"))))
                .isEqualTo(new Workspaces.Collected(new Tree(List.of(file("a"))), "did not leave its output 'b'"));
    }

    @Test
    void onlyAnOutputThatNamesAPathInAMountReachesIntoIt() {
        assertThat(Stream.of("data", "data/x", "database").filter(selector("**")::select))
                .containsExactly("database");
        assertThat(Stream.of("data/x", "data/y").filter(selector("**", "data/x")::select))
                .containsExactly("data/x");
    }

    @Test
    void whatCannotBeReadIsNotCalledMissing() {
        OutputSelector selector = selector("a");
        selector.markUnreadable("a");
        selector.markUnreadable("b");
        assertThat(selector.problem()).isEqualTo("left an output that can't be read (a)");
    }

    @Test
    void overALimitNothingIsKept() {
        OutputSelector selector = selector("a");
        selector.select("a");
        selector.markTooMany(3 << 20);
        Workspaces.Collected result = selector.result(List.of(file("a")));
        assertThat(result.outputs()).isEqualTo(Tree.EMPTY);
        assertThat(result.missing()).contains("their names take over 3 MB");
    }

    @Test
    void aFileBelowALinkIsRefused() {
        Workspaces.Collected result = selector("**").result(List.of(Tree.Entry.link("a", "/etc"), file("a/b")));
        assertThat(result.outputs()).isEqualTo(Tree.EMPTY);
        assertThat(result.missing()).contains("'a' is a file or a link");
    }

    @Test
    void shellPatternsHoldNoBracketOrBackslash() {
        assertThat(selector("**/a?.txt", "r[0-9]/x", "b\\[1]").shellPatterns("w"))
                .containsExactly("w*a*.txt", "w/*/x", "w/b*1]");
    }
}
