package dev.sortie.importers.dpdispatcher;

import dev.sortie.model.Address;
import dev.sortie.model.Quantities;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** DP-GEN's old UCloud machine, as the keys of a pool. */
final class DpGenUCloudMachine {
    static final List<String> SECRETS = List.of("public_key", "private_key");

    private static final int DEFAULT_CPUS = 4;
    private static final int MAX_NODES = 4;

    private DpGenUCloudMachine() {}

    /** {@code ranks} is how many CPUs its resources ask for. */
    static Map<String, Object> pool(DpSection machine, int ranks) {
        DpSection given = machine.section("ucloud_param");
        var pool = new LinkedHashMap<String, Object>();
        machine.text("url").ifPresent(url -> pool.put("endpoint", endpoint(machine, url)));
        pool.put("region", given.required("Region"));
        given.text("ProjectId").ifPresent(it -> pool.put("project_id", it));
        pool.put("public_key", given.required("PublicKey"));
        pool.put("private_key", machine.required("Private"));
        pool.put("zone", given.required("Zone"));
        pool.put("image", given.required("ImageId"));
        pool.put("cpus", given.number("CPU", 1, Math.max(DEFAULT_CPUS, ranks)));
        if (!given.mapping.has("CPU") && ranks > DEFAULT_CPUS) {
            given.note(
                    "",
                    "UCloud's default machine is too small for the resources, so each gets the " + ranks
                            + " CPUs that they ask for");
        }
        given.get("Memory")
                .ifPresent(it -> pool.put(
                        "memory", it.as("Memory", text -> Quantities.integer(text, 1024, Integer.MAX_VALUE)) + "MB"));
        Optional.of(given.number("GPU", 0, 0)).filter(it -> it > 0).ifPresent(it -> pool.put("gpus", it));
        given.text("GpuType").ifPresent(it -> pool.put("gpu_type", it));
        var params = new LinkedHashMap<String, Object>();
        if (given.text("ChargeType")
                .filter(it -> !it.matches("Dynamic|Postpay"))
                .isPresent()) {
            given.drop("ChargeType", "machines are paid for by the hour, since they are deleted when idle");
        } else {
            given.text("ChargeType").ifPresent(it -> params.put("ChargeType", it));
        }
        given.drop("Quantity", "machines are paid for by the hour, since they are deleted when idle");
        List.of("Name", "Tag", "MinCount", "MaxCount")
                .forEach(key ->
                        given.drop(key, "Sortie orders machines one by one, and finds them again by its own names"));
        given.drop("Password", "Sortie logs in with a key of its own, which needs an image with cloud-init");
        given.drop("UserData", "put its commands under the pool's 'boot_script'");
        List.of("LoginMode", "Action", "Signature").forEach(given::get);
        given.unread().forEach(key -> given.text(key).ifPresent(it -> params.put(key, it)));
        pool.putAll(params.isEmpty() ? Map.of() : Map.of("params", params));
        // DP-GEN gives a job a machine of its own, and logs in as root at the address that the order returns.
        pool.put("user", "root");
        pool.put("private_address", params.keySet().stream().noneMatch(it -> it.contains(".EIP.")));
        pool.put("one_task", true);
        machine.text("work_path").ifPresent(it -> pool.put("work_dir", it.replaceFirst("(?<=.)/+$", "")));
        pool.put("max_nodes", MAX_NODES);
        machine.drop("purpose", "only DP-GEN itself goes by it");
        machine.note(
                "", "the file sets no limit on machines; see to 'max_nodes', and add a 'price' per hour for estimates");
        return pool;
    }

    private static String endpoint(DpSection machine, String url) {
        if (!url.startsWith("http://")
                || Address.isLoopback(machine.mapping
                        .at("url")
                        .locate(() -> Address.parse(url))
                        .host())) {
            return url;
        }
        machine.drop("url", "https is used in place of http, since an order holds a host key");
        return url.replaceFirst("http", "https");
    }
}
