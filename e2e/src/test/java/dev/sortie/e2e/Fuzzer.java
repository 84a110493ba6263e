package dev.sortie.e2e;

import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Damages a valid text in small ways. {@code -Dseeds=N} runs more seeds, and {@code -Dseed=N} replays one. */
final class Fuzzer {
    private static final Pattern VALUE = Pattern.compile("\"[^\"\\n]*\"|\\[[^\\[\\]]*]|\\{[^{}]*}|[\\w./-]+");
    private static final List<String> VALUES = List.of(
            "null",
            "true",
            "[]",
            "{}",
            "\"\"",
            "\" \"",
            "[[]]",
            "[null]",
            "[{}]",
            "{\"a\": null}",
            "{\"\": 1}",
            "0",
            "-1",
            "0.5",
            "1e999",
            "2147483648",
            "99999999999999999999",
            "\"NaN\"",
            "\"9..1\"",
            "\"..\"",
            "\".\"",
            "\":\"",
            "\"a:\"",
            "\"[\"",
            "\"%\"",
            "\"${\"",
            "\"${x}\"",
            "\"\\u0000\"",
            "\"\\ud800\"",
            "\"a\\nb\"",
            "\"é 日\"",
            "\"x://\"",
            "\"s3://\"",
            "\"99999999999d\"",
            "\"99999999999TB\"",
            "\"a_b_c\"");
    private static final String MARKS = "\"'{}[]:,;#&*!|>%@$\\-=<.( \t\r\n\0\uFEFF";

    interface Check {
        void accept(String text) throws Exception;
    }

    private Fuzzer() {}

    /** Whatever {@code check} throws is a failure. */
    static void fuzz(String valid, Check check) {
        long first = Long.getLong("seed", 1);
        int count = System.getProperty("seed") != null ? 1 : Integer.getInteger("seeds", 200);
        for (long seed = first; seed < first + count; seed++) {
            var random = new Random(seed * 0x9E3779B97F4A7C15L);
            String text = valid;
            do {
                text = damaged(text, random);
            } while (random.nextInt(3) == 0);
            try {
                check.accept(text);
            } catch (Exception | AssertionError | StackOverflowError e) {
                throw new AssertionError("replay with -Dseed=" + seed + ", which gave:\n" + text, e);
            }
        }
    }

    private static String damaged(String text, Random random) {
        List<MatchResult> values = VALUE.matcher(text)
                .region(random.nextInt(text.length() + 1), text.length())
                .results()
                .limit(2)
                .toList();
        int at = random.nextInt(text.length() + 1);
        int end = Math.min(text.length(), at + random.nextInt(20));
        int how = random.nextInt(10);
        if (how > 3 && values.size() == 2) {
            MatchResult value = values.get(1);
            String other = how == 4 ? values.get(0).group() : VALUES.get(random.nextInt(VALUES.size()));
            return text.substring(0, value.start()) + other + text.substring(value.end());
        }
        return text.substring(0, at)
                + switch (how) {
                    case 0 -> "";
                    case 1 -> text.substring(end);
                    case 2 -> text.substring(at, end).repeat(random.nextBoolean() ? 1 : 2000) + text.substring(at);
                    default -> MARKS.charAt(random.nextInt(MARKS.length())) + text.substring(at);
                };
    }
}
