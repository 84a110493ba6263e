package dev.sortie.server.notebooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.state.Owner;
import dev.sortie.server.access.Sessions;
import dev.sortie.server.access.SignIn;
import dev.sortie.store.Store;
import java.security.MessageDigest;
import org.apache.commons.codec.digest.HmacAlgorithms;
import org.apache.commons.codec.digest.HmacUtils;

/**
 * Makes and checks the keys in notebooks' addresses. A key names the sign-in that asked for it and is signed by the server,
 * so none is stored, and each is valid only while that sign-in is.
 */
final class NotebookKeys {
    private final Store store;
    private final Sessions sessions;

    NotebookKeys(Store store) {
        this.store = store;
        sessions = new Sessions(store);
    }

    /**
     * An address from the command line may have been opened in any browser, so its key ends whenever its user signs out.
     *
     * @param salt random text that is the notebook's own
     */
    String of(String salt, Owner owner, SignIn signIn) {
        String signOut = signIn.kind() == SignIn.Kind.SESSION ? "" : sessions.lastSignOut(owner.user());
        return signIn.text() + "_"
                + new HmacUtils(HmacAlgorithms.HMAC_SHA_256, store.accounts().taskKey())
                        .hmacHex(String.join(" ", "notebook", salt, signIn.text(), signOut));
    }

    /** Whether a key is to this notebook, its sign-in still stands, and its user may still work for the notebook's team. */
    boolean valid(String key, String salt, Owner owner) {
        return SignIn.parse(key.replaceFirst("(?s)_.*", ""))
                .filter(it -> MessageDigest.isEqual(
                        key.getBytes(UTF_8), of(salt, owner, it).getBytes(UTF_8)))
                .flatMap(sessions::holderOf)
                .filter(it -> it.name().equals(owner.user()) && it.worksFor(owner.team()))
                .isPresent();
    }
}
