package dev.sortie.model.api;

/** A session's token, or a ticket. */
public record Pass(String secret) {
    @Override
    public String toString() {
        return "(hidden)";
    }
}
