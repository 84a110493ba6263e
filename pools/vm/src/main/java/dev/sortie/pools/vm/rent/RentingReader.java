package dev.sortie.pools.vm.rent;

import dev.sortie.model.Quantities;
import dev.sortie.model.SortieException;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Reads which machines a pool may rent. A template's key that is written on the pool is the default for its templates. */
public final class RentingReader {
    /** Those that are about the pool as a whole. */
    public static final List<String> KEYS =
            List.of("templates", "max_booting", "boot_timeout", "idle", "keep_failed", "budget");

    private static final List<String> TEMPLATE_KEYS =
            List.of("max_nodes", "price", "cpus", "memory", "gpus", "gpu_type");
    private static final int MOST_NODES = 10_000;

    /** What differs between providers. */
    public interface ProviderReader {
        /** The keys that say which account is meant. */
        List<String> accountKeys();

        List<String> instanceKeys();

        /** The keys that name a template which has no name, in the order of their turns. */
        List<String> namingKeys();

        Provider provider(Yaml.Mapping pool, ConfigValues values);

        InstanceSpec instance(Yaml.Mapping template);
    }

    private RentingReader() {}

    public static List<String> templateKeys(ProviderReader reader) {
        return Stream.concat(TEMPLATE_KEYS.stream(), reader.instanceKeys().stream())
                .toList();
    }

    /** Each template by name, laid over the pool's keys. {@code more} are the keys that the caller reads from them. */
    public static Map<String, Yaml.Mapping> templates(
            String owner, Yaml.Mapping pool, ProviderReader reader, List<String> more) {
        List<String> allowed = Stream.of(List.of("name"), templateKeys(reader), more)
                .flatMap(List::stream)
                .toList();
        var templates = new LinkedHashMap<String, Yaml.Mapping>();
        List<Yaml> items = pool.list("templates");
        for (Yaml item : items.isEmpty() ? List.<Yaml>of(Yaml.Mapping.empty(pool.where())) : items) {
            Yaml.Mapping own = item instanceof Yaml.Mapping full
                    ? full.allowOnly(allowed, "a template of " + owner)
                    : Yaml.Mapping.empty(item.where()).with(reader.namingKeys().get(0), item);
            Yaml.Mapping template = pool.overlaid(own, Set.of("containers", "params"));
            String name = own.text("name")
                    .or(() -> Stream.of(own, template)
                            .flatMap(it -> reader.namingKeys().stream().flatMap(key -> it.text(key).stream()))
                            .findFirst())
                    .orElse("default");
            if (templates.put(name, template) != null) {
                throw item.where()
                        .error("two templates of " + owner + " are called '" + name
                                + "'; give this one a 'name' of its own");
            }
        }
        return templates;
    }

    /** The caller refuses the keys of {@code pool} that nobody knows. */
    public static RentingConfig read(
            String owner, Yaml.Mapping pool, ProviderReader reader, Provider provider, List<String> more) {
        Double budget = pool.parse("budget", Quantities::money).orElse(null);
        var templates = new ArrayList<RentingConfig.Template>();
        templates(owner, pool, reader, more).forEach((name, written) -> {
            RentingConfig.Template template = template(owner, name, written, reader);
            if (budget != null && template.price(template.spot() == RentingConfig.Spot.ONLY) == null) {
                throw pool.at("budget").error("a 'budget' needs prices; give '" + name + "' its 'price' per hour");
            }
            templates.add(template);
        });
        Duration bootTimeout = ConfigKeys.duration(pool, "boot_timeout", Duration.ofMinutes(10));
        if (bootTimeout.isZero()) {
            throw pool.at("boot_timeout").error("'boot_timeout' must be at least 1s");
        }
        return new RentingConfig(
                provider,
                List.copyOf(templates),
                count(pool, "max_nodes", 0)
                        .orElse(templates.stream()
                                .mapToInt(RentingConfig.Template::maxNodes)
                                .sum()),
                count(pool, "max_booting", 1).orElse(3),
                bootTimeout,
                ConfigKeys.duration(pool, "idle", Duration.ofMinutes(5)),
                pool.flag("keep_failed", false),
                budget);
    }

    private static RentingConfig.Template template(
            String owner, String name, Yaml.Mapping written, ProviderReader reader) {
        RentingConfig.Spot spot = written.parse("spot", text -> switch (text.toLowerCase(Locale.ROOT)) {
                    case "false" -> RentingConfig.Spot.NEVER;
                    case "true" -> RentingConfig.Spot.FIRST;
                    case "only" -> RentingConfig.Spot.ONLY;
                    default ->
                        throw SortieException.badInput(
                                "'spot' must be true (on demand when there is none), only or false, not '" + text
                                        + "'");
                })
                .orElse(RentingConfig.Spot.NEVER);
        if (written.has("spot_price") && !written.has("spot")) {
            throw written.at("spot_price").error("'spot_price' goes with 'spot: true' or 'spot: only'");
        }
        if (written.get("gpus").orElse(null) instanceof Yaml.Sequence) {
            throw written.at("gpus")
                    .error(
                            "for machines to rent, 'gpus' is how many each has, such as 1; list a fixed host's GPUs in its entry under 'hosts'");
        }
        return new RentingConfig.Template(
                name,
                reader.instance(written),
                count(written, "max_nodes", 0)
                        .orElseThrow(
                                () -> written.where()
                                        .error(
                                                owner
                                                        + " needs 'max_nodes', the most machines to pay for at once, on the pool or on each template")),
                written.parse("price", Quantities::money).orElse(null),
                spot,
                written.parse("spot_price", Quantities::money).orElse(null),
                count(written, "cpus", 1).orElse(null),
                written.parse("memory", Quantities::bytes).orElse(null),
                count(written, "gpus", 0).orElse(null),
                written.text("gpu_type").orElse(null));
    }

    public static Optional<Integer> count(Yaml.Mapping written, String key, int least) {
        return written.parse(key, it -> Quantities.integer(it, least, MOST_NODES));
    }

    /** A disk's size, rounded up. */
    public static int gigabytes(Yaml.Mapping written, String key) {
        long bytes = written.parse(key, Quantities::bytes).orElse(0L);
        if (bytes == 0 || bytes > 64L << 40) {
            throw written.at(key).error("a disk needs a '" + key + "' of up to 64TB, such as 100GB");
        }
        return (int) (((bytes - 1) >> 30) + 1);
    }
}
