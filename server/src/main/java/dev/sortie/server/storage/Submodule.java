package dev.sortie.server.storage;

import dev.sortie.model.Address;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An entry of a {@code .gitmodules} file. Whoever can push to the repository wrote it, so nothing in it is trusted.
 *
 * @param url as it is written there
 */
record Submodule(String path, String url) {
    private static final Pattern SETTING = Pattern.compile("(?s)submodule\\.([^\\n]*)\\.(path|url|update)\\n(.*)");
    /** The short form of an SSH address, {@code [USER@]HOST:PATH}. */
    private static final Pattern SHORT_SSH = Pattern.compile("((?:\\w[\\w.-]*@)?\\w[\\w.-]*):(?!:|//)/?(.+)");

    /** From what {@code git config -z --list} prints. Like git, this passes over those with {@code update = none}. */
    static List<Submodule> listed(String settings) {
        var byName = new HashMap<String, Map<String, String>>();
        for (String setting : settings.split("\0", -1)) {
            Matcher parts = SETTING.matcher(setting);
            if (parts.matches()) {
                byName.computeIfAbsent(parts.group(1), it -> new HashMap<>()).put(parts.group(2), parts.group(3));
            }
        }
        var byPath = new TreeMap<String, Submodule>();
        for (Map<String, String> entry : byName.values()) {
            String path = entry.getOrDefault("path", "");
            if (Tree.isInside(path) && !"none".equals(entry.get("update"))) {
                byPath.put(path, new Submodule(path, entry.getOrDefault("url", "")));
            }
        }
        return List.copyOf(byPath.values());
    }

    /**
     * Where to fetch it from, given the address of the repository that lists it.
     *
     * @param guarded whether the address is held to a team's {@code allow}. It then has the long form, so that git is given
     *     the very text that is checked
     */
    String address(String parent, boolean guarded) {
        String given = url.startsWith("./") || url.startsWith("../")
                ? relativeTo(parent)
                : url.startsWith("/") ? "file://" + url : url;
        Matcher ssh = SHORT_SSH.matcher(given);
        String full = ssh.matches() ? "ssh://" + ssh.group(1) + "/" + ssh.group(2) : given;
        // Git, ssh and the check of 'allow' would each take a different part of such an address for its host.
        if (!full.matches("(https?|ssh|file)://[^#?\\\\\\p{Cntrl}]+")) {
            throw SortieException.badInput("its address must be a plain one of https, http or ssh");
        }
        if (Address.parse(full).scheme().equals("file") && (guarded || !parent.startsWith("file://"))) {
            throw new SortieException(
                    SortieException.Code.FORBIDDEN,
                    "its address is a path on the server's machine, which "
                            + (guarded ? "a team's run" : "a repository from elsewhere") + " may not read");
        }
        return guarded ? full : given;
    }

    private String relativeTo(String parent) {
        // What comes before the path: "SCHEME://HOST/", or "HOST:" in the short form.
        int scheme = parent.indexOf("://");
        String base = parent.replaceAll("/+$", "") + "/";
        int root = (scheme < 0 ? base.indexOf(':') : base.indexOf('/', scheme + 3)) + 1;
        String rest = url;
        while (rest.startsWith("./") || rest.startsWith("../")) {
            if (rest.startsWith("../")) {
                if (base.length() <= root) {
                    throw SortieException.badInput("its address leads above the host of its repository");
                }
                base = base.substring(0, Math.max(root, base.lastIndexOf('/', base.length() - 2) + 1));
            }
            rest = rest.substring(rest.indexOf('/') + 1);
        }
        return base + rest;
    }
}
