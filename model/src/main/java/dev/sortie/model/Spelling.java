package dev.sortie.model;

import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/** Suggests what a misspelt name was meant to be. */
public final class Spelling {
    private static final int MOST_LISTED = 25;

    private Spelling() {}

    /** The end of an error message: the closest known name, or else the known names. */
    public static String hint(String typed, Collection<String> known) {
        String listed = known.stream().limit(MOST_LISTED).collect(Collectors.joining(", "));
        return closest(typed, known)
                .map(it -> "; did you mean '" + it + "'?")
                .orElse(known.isEmpty() ? "" : "; choose from " + listed + (known.size() > MOST_LISTED ? ", ..." : ""));
    }

    /** The known name that differs least, if it differs only in letter case or by a few edits. */
    public static Optional<String> closest(String typed, Collection<String> known) {
        String best = null;
        int bestDistance = Math.max(1, typed.length() / 3) + 1;
        for (String candidate : known) {
            if (Math.abs(candidate.length() - typed.length()) < bestDistance && typed.length() < 100) {
                int distance = distance(typed.toLowerCase(Locale.ROOT), candidate.toLowerCase(Locale.ROOT));
                if (distance < bestDistance) {
                    best = candidate;
                    bestDistance = distance;
                }
            }
        }
        return Optional.ofNullable(best);
    }

    /** Edits needed, counting a swap of neighbours as one. */
    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }

    /** The constant that a word names in lower case. */
    public static <T extends Enum<T>> T choice(String text, T[] constants, String what) {
        List<String> labels = Arrays.stream(constants)
                .map(it -> it.name().toLowerCase(Locale.ROOT))
                .toList();
        if (!labels.contains(text)) {
            throw SortieException.badInput("'" + text + "' is not " + what + hint(text, labels));
        }
        return constants[labels.indexOf(text)];
    }
}
