package dev.sortie.server.submission;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.sortie.files.Disk;
import dev.sortie.model.Json;
import dev.sortie.model.RunId;
import dev.sortie.model.SortieException;
import dev.sortie.model.plan.Plan;
import dev.sortie.runner.logs.Logs;
import dev.sortie.runner.shell.Programs;
import dev.sortie.runner.shell.Session;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Future;

/** Lets an admin's program inspect, change or refuse a submission. If it can't say, the submission is refused. */
final class SubmissionHook {
    private static final Duration LIMIT = Duration.ofSeconds(30);
    private static final long MAX_REPLY = 256L << 20;

    /** What the program reads, and may print again with a changed plan. */
    record Asked(RunId id, String user, String team, Plan plan) {}

    private SubmissionHook() {}

    static Plan apply(Path program, Asked asked, Path scratch) {
        try {
            Path folder = Files.createTempDirectory(scratch, "hook");
            try {
                return run(
                        program,
                        asked,
                        Files.write(folder.resolve("in"), Json.bytes(asked)),
                        folder.resolve("out"),
                        folder.resolve("err"));
            } finally {
                Disk.delete(folder);
            }
        } catch (IOException e) {
            throw broken(
                    program,
                    e instanceof JsonProcessingException
                            ? "printed something other than a submission"
                            : "can't be run (" + e.getMessage() + ")");
        }
    }

    private static Plan run(Path program, Asked asked, Path in, Path out, Path err) throws IOException {
        Process process = new ProcessBuilder(program.toString())
                .redirectInput(in.toFile())
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        Future<?> deadline = Programs.killAfter(process, LIMIT);
        int code = process.onExit().join().exitValue();
        if (!deadline.cancel(false) || Files.size(out) > MAX_REPLY) {
            throw broken(program, "took over " + LIMIT.toSeconds() + "s, or printed too much");
        }
        if (code != 0) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    "the server's hook refused the run: "
                            + Session.lastOf(String.join("\n", Logs.tail(err, 2)), "it gave no reason"));
        }
        String printed = Files.readString(out);
        Plan changed = printed.isBlank()
                ? asked.plan()
                : Json.MAPPER.readValue(printed, Asked.class).plan();
        if (changed == null) {
            throw broken(program, "printed no 'plan'");
        }
        return changed;
    }

    private static SortieException broken(Path program, String how) {
        return SortieException.unavailable("the server's hook " + program + " " + how + "; tell an admin");
    }
}
