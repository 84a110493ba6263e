package dev.sortie.model.api;

import dev.sortie.model.SortieException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Someone who may use a team server.
 *
 * @param admin may do and see everything
 * @param teams their role in each
 */
public record User(String name, boolean admin, Map<String, Role> teams) {
    public static final Pattern NAME = Pattern.compile("[A-Za-z0-9][\\w.@-]{0,63}");

    /** A viewer only reads. */
    public enum Role {
        MEMBER,
        VIEWER
    }

    public User {
        if (name == null || !NAME.matcher(name).matches()) {
            throw SortieException.badInput("a user's name has up to 64 letters, digits and '_.@-'");
        }
        teams = Collections.unmodifiableMap(new TreeMap<>(teams));
    }

    public List<String> worksFor() {
        return teams.keySet().stream()
                .filter(it -> teams.get(it) == Role.MEMBER)
                .toList();
    }

    public String describe() {
        return Stream.concat(
                        Stream.of("admin").filter(it -> admin),
                        teams.keySet().stream().map(it -> teams.get(it) == Role.VIEWER ? it + " (viewer)" : it))
                .collect(Collectors.joining(", "));
    }
}
