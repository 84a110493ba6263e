package dev.sortie.pools.host.container;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.ImageName;
import dev.sortie.model.Json;
import dev.sortie.model.Shell;
import dev.sortie.model.config.Config;
import dev.sortie.model.config.Registry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Registry passwords, on their way to a node's runtime by standard input and a short-lived file, never by argument. */
public final class RegistryCredentials {

    private final Supplier<Config> config;

    public RegistryCredentials(Supplier<Config> config) {
        this.config = config;
    }

    List<Registry> registries(String team) {
        return config.get().registries(team);
    }

    List<Registry> all() {
        return Stream.concat(
                        config.get().registries().stream(),
                        config.get().teams().values().stream().flatMap(it -> it.registries().stream()))
                .toList();
    }

    /** Script lines after which the runtime knows these registries' passwords, and $scratch is a folder that goes at the exit. */
    String script(ContainerRuntime engine, List<Registry> needed) {
        String script = "scratch=$(mktemp -d) || exit; trap 'rm -rf \"$scratch\"' EXIT; trap exit HUP PIPE TERM\n";
        var auths = new LinkedHashMap<String, Map<String, String>>();
        for (Registry registry : needed) {
            Registry.Account pass = registry.account().orElse(null);
            if (pass != null && engine == ContainerRuntime.APPTAINER) {
                return script + "export APPTAINER_DOCKER_USERNAME=" + Shell.quote(pass.user())
                        + " APPTAINER_DOCKER_PASSWORD="
                        + Shell.quote(pass.password().reveal()) + "\n";
            }
            if (pass != null) {
                String key = registry.host().equals("docker.io") ? "https://index.docker.io/v1/" : registry.host();
                auths.putIfAbsent(key, Map.of("auth", pass.encoded()));
            }
        }
        return auths.isEmpty()
                ? script
                : script + "printf %s " + Shell.quote(Json.write(Map.of("auths", auths)))
                        + " >\"$scratch/config.json\"\n" + ownLogins(engine);
    }

    /** A script that fails if the registry, or its token service, refuses a password. Apptainer's own login takes any. */
    static String askWithCurl(Registry registry, Registry.Account pass) {
        return findTokenService(registry.host(), registry.insecure(), pass)
                + "echo \"$header\" | curl -fsS -m 30 -H @- -o /dev/null --url \"$url\"";
    }

    /** A script that prints the status with which a registry answers a request for an image. */
    static String askForManifest(ImageName image, boolean insecure, Registry.@Nullable Account pass) {
        String host = requireNonNull(image.registry());
        String path =
                host.equals("docker.io") && !image.path().contains("/") ? "library/" + image.path() : image.path();
        String version = image.version().isEmpty() ? "latest" : image.version().replaceFirst("^(:[^@]*)?@|^:", "");
        return findTokenService(host, insecure, pass) + "path=" + Shell.quote(path) + " version=" + Shell.quote(version)
                + "\n" + """
                if [[ $url != "$registry" ]]; then
                  said=$(echo "$header" | curl -fsS -m 30 -H @- -G --data-urlencode "scope=repository:$path:pull" --url "$url") || exit
                  token='"(access_)?token": *"([^"]*)"'
                  [[ $said =~ $token ]] && header="Authorization: Bearer ${BASH_REMATCH[2]}"
                fi
                oci=application/vnd.oci.image docker=application/vnd.docker.distribution.manifest
                echo "$header" | curl -sI -m 30 -H @- -o /dev/null -w '%{http_code}' --url "$registry$path/manifests/$version" \\
                  -H "Accept: $oci.index.v1+json, $oci.manifest.v1+json, $docker.list.v2+json, $docker.v2+json, application/vnd.oci.artifact.manifest.v1+json"
                """;
    }

    /** Script lines that set $header, $registry, and $url to where a password is checked. */
    private static String findTokenService(String host, boolean insecure, Registry.@Nullable Account pass) {
        return "registry="
                + Shell.quote((insecure ? "http://" : "https://")
                        + (host.equals("docker.io") ? "registry-1.docker.io" : host) + "/v2/")
                + " header=" + Shell.quote(pass == null ? "" : "Authorization: Basic " + pass.encoded()) + "\n" + """
                url=$registry
                said=$(curl -sS -m 30 -D - -o /dev/null "$url") || exit
                realm='[Bb]earer realm="([^"]*)"' service='service="([^"]*)"'
                if [[ $said =~ $realm ]]; then
                  url=${BASH_REMATCH[1]}
                  [[ $said =~ $service ]] && url="$url?service=${BASH_REMATCH[1]}"
                fi
                """;
    }

    /** Makes the runtime keep logins in $scratch. Docker's config also says where its engine is, so that is carried over. */
    static String ownLogins(ContainerRuntime engine) {
        return engine.program().equals("docker")
                ? "export DOCKER_HOST=${DOCKER_HOST:-$(docker context inspect -f '{{.Endpoints.docker.Host}}' 2>/dev/null)}; export DOCKER_CONFIG=$scratch\n"
                : "export REGISTRY_AUTH_FILE=$scratch/config.json\n";
    }
}
