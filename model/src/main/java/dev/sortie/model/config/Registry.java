package dev.sortie.model.config;

import dev.sortie.model.ImageName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A registry of container images.
 *
 * @param namespaces images named {@code NAMESPACE/...} with no registry of their own come from here
 * @param insecure whether it speaks plain HTTP
 * @param ecr for Amazon's ECR, the account that a password is fetched with
 */
public record Registry(
        String name,
        String host,
        @Nullable String user,
        @Nullable Secret password,
        List<String> namespaces,
        boolean insecure,
        @Nullable Aws ecr) {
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
