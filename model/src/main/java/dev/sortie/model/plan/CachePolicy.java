package dev.sortie.model.plan;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.databind.JsonNode;
import dev.sortie.model.SortieException;
import dev.sortie.model.Spelling;

/** What a step, or the command that submitted a run, says about reusing earlier results. */
public enum CachePolicy {
    /** {@code cache: false} or {@code --no-cache}. */
    OFF,
    UNSTATED,
    /** {@code cache: true} or {@code --cache}. */
    ON;

    /** The policy that a pair of options stands for. */
    public static CachePolicy of(boolean cache, boolean noCache) {
        if (cache && noCache) {
            throw SortieException.badInput("choose --cache or --no-cache");
        }
        return cache ? ON : noCache ? OFF : UNSTATED;
    }

    /** Plans in file store 1 hold a boolean here, which was true unless reuse had been switched off. */
    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    static CachePolicy read(JsonNode stored) {
        return stored.isBoolean()
                ? of(false, !stored.booleanValue())
                : Spelling.choice(stored.asText(), values(), "'cache'");
    }

    /** The two policies together, where a refusal outweighs a request. */
    public CachePolicy and(CachePolicy other) {
        return this == OFF || other == UNSTATED ? this : other;
    }
}
