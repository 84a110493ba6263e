package dev.sortie.spec.yaml;

import dev.sortie.model.SortieException;
import java.util.Locale;
import java.util.function.Supplier;

/** A place in a user's file. The line is 0 for a file as a whole, or for a command-line option. */
public record SourceLocation(String file, int line) {

    public SortieException error(String message) {
        return SortieException.badInput(this + ": " + message);
    }

    /** Does something that may refuse its input, and adds this place to the refusal. */
    public <T> T locate(Supplier<T> work) {
        try {
            return work.get();
        } catch (SortieException e) {
            throw new SortieException(e.code(), this + ": " + e.getMessage(), e);
        }
    }

    public void check(Runnable work) {
        locate(() -> {
            work.run();
            return this;
        });
    }

    /** Refuses what only an escape can spell, and no command, variable or path can hold. */
    public String checkText(String text) {
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            int c = text.codePointAt(i);
            if (c == 0 || Character.getType(c) == Character.SURROGATE) {
                throw error(String.format(
                        Locale.ROOT, "text can't hold the character U+%04X; remove it, or save the file as UTF-8", c));
            }
        }
        return text;
    }

    @Override
    public String toString() {
        return line > 0 ? file + ":" + line : file;
    }
}
