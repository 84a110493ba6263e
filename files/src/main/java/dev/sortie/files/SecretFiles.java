package dev.sortie.files;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.sortie.model.Hash;
import dev.sortie.model.Tree;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Finds the files of a snapshot that hold passwords or keys. Tasks get them, but copies that are made to be passed on don't. */
public final class SecretFiles {
    /** The file in a run's archive that lists those left out, one a line. */
    public static final String LIST = "left-out.txt";

    private static final Pattern NAME = Pattern.compile("(?is)(.*/)?("
            + String.join(
                    "|",
                    "[^/]*\\.(env|key|pem|p12|pfx|jks|keystore|ppk|keytab)",
                    "\\.env[._-](?!(example|sample|template|dist)$)[^/]*",
                    "\\.(envrc|netrc|pgpass|npmrc|pypirc|s3cfg|git-credentials)",
                    "id_(rsa|dsa|ecdsa|ed25519)(_sk)?",
                    "(kaggle|credentials)\\.json",
                    "\\.(ssh|aws|gnupg|kube)/.*",
                    "\\.docker/config\\.json")
            + ")");

    /** A key in PEM form, also within JSON. Code that only mentions the first line has no such body after it. */
    private static final Pattern PRIVATE_KEY =
            Pattern.compile("-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----(?s:.{0,200}?)[A-Za-z0-9+/]{40}");

    private static final int LARGEST_KEY_FILE = 32 * 1024;

    private SecretFiles() {}

    /** Their paths. {@code content} says where a stored file lies. */
    public static Set<String> in(Tree files, Function<Hash, Path> content) throws IOException {
        var found = new TreeSet<String>();
        for (Tree.Entry entry : files.entries()) {
            Hash hash = entry.hash();
            if (hash != null
                    && (NAME.matcher(entry.path()).matches()
                            || (entry.size() <= LARGEST_KEY_FILE
                                    && PRIVATE_KEY
                                            .matcher(Files.readString(content.apply(hash), ISO_8859_1))
                                            .find()))) {
                found.add(entry.path());
            }
        }
        return found;
    }
}
