package dev.sortie.model.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sortie.model.ImageName;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A registry of container images.
 *
 * @param namespaces images named {@code NAMESPACE/...} with no registry of their own come from here
 * @param insecure whether it speaks plain HTTP
 * @param passwords where a short-lived password is fetched, in place of a fixed one
 */
public record Registry(
        String name,
        String host,
        @Nullable String user,
        @Nullable Secret password,
        List<String> namespaces,
        boolean insecure,
        @Nullable PasswordSource passwords) {
    /** A user and a password. */
    public record Account(String user, Secret password) {
        /** As HTTP's basic authentication and the runtimes' config files have it. */
        public String encoded() {
            return Base64.getEncoder().encodeToString((user + ":" + password.reveal()).getBytes(UTF_8));
        }
    }

    /** A service that gives out a registry's passwords. */
    public interface PasswordSource {
        /** Throws a {@link SortieException} if it gives none. */
        Account fetch();
    }

    /** Who logs in, if anyone does. This may ask a service. */
    public Optional<Account> account() {
        return passwords != null
                ? Optional.of(passwords.fetch())
                : Optional.ofNullable(password).map(it -> new Account(requireNonNull(user), it));
    }

    /** An image in the registry that serves its namespace, if it names none itself. */
    public static ImageName resolve(String image, List<Registry> registries) {
        ImageName name = ImageName.parse(image);
        return registries.stream()
                .filter(it -> name.registry() == null && it.holds(name))
                .findFirst()
                .map(it -> new ImageName(it.host, name.path(), name.version()))
                .orElse(name);
    }

    /** Whether the image is in one of its namespaces. */
    public boolean holds(ImageName image) {
        return namespaces.stream().anyMatch(space -> image.path().startsWith(space + "/"));
    }
}
