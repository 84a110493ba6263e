package dev.sortie.server.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Hash;
import dev.sortie.server.principal.Principal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Names how someone is signed in, without giving the means to do so.
 *
 * @param hash of the user's token or the browser's session; null for the server's own token, which changes at every start
 */
public record SignIn(Kind kind, @Nullable Hash hash) {
    private static final SignIn OWNER = new SignIn(Kind.OWNER, null);

    /** What was shown to the server. */
    public enum Kind {
        OWNER,
        TOKEN,
        SESSION
    }

    /** {@code token} is the one that the caller was let in with. */
    public static SignIn of(Principal principal, String token) {
        Hash hash = Hash.of(token.getBytes(UTF_8));
        return token.startsWith(Sessions.START)
                ? new SignIn(Kind.SESSION, hash)
                : !principal.isOwner() ? new SignIn(Kind.TOKEN, hash) : OWNER;
    }

    /** Reads a {@link #text}. */
    public static Optional<SignIn> parse(String text) {
        return text.matches("[st][0-9a-f]{64}")
                ? Optional.of(new SignIn(text.startsWith("s") ? Kind.SESSION : Kind.TOKEN, new Hash(text.substring(1))))
                : Optional.of(OWNER).filter(it -> it.text().equals(text));
    }

    /** Letters and digits only. */
    public String text() {
        return hash == null ? "owner" : (kind == Kind.SESSION ? "s" : "t") + hash.hex();
    }
}
