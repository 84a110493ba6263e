package dev.sortie.model;

import java.util.regex.Pattern;

/** The names that users give to projects, datasets and models. They stand in addresses and paths as they are. */
public final class Label {
    public static final String FORM = "use up to 64 letters, digits and '_.-', and start with a letter or digit";
    private static final Pattern PATTERN = Pattern.compile("[A-Za-z0-9][\\w.-]{0,63}");

    private Label() {}

    public static boolean is(String text) {
        return PATTERN.matcher(text).matches();
    }

    public static String of(String text, String what) {
        if (!is(text)) {
            throw SortieException.badInput("'" + text + "' can't name " + what + "; " + FORM);
        }
        return text;
    }
}
