package dev.sortie.pools.ucloud;

import dev.sortie.model.Quantities;
import dev.sortie.model.config.Secret;
import dev.sortie.pools.vm.VmPoolType;
import dev.sortie.pools.vm.rent.InstanceSpec;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.RentingReader;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Pools of machines at UCloud. */
public final class UCloudPoolType extends VmPoolType {
    private static final String OWN =
            "Action|Signature|PublicKey|Region|ProjectId|Zone|ImageId|CPU|Memory|GPU|GpuType|Name|Tag|UserData|MinCount|MaxCount|Password";

    @Override
    public List<String> names() {
        return List.of("ucloud");
    }

    @Override
    public List<String> accountKeys() {
        return List.of("region", "endpoint", "project_id", "public_key", "private_key");
    }

    @Override
    public List<String> instanceKeys() {
        return List.of("zone", "image", "params", "spot", "spot_price");
    }

    @Override
    public List<String> namingKeys() {
        return List.of("name");
    }

    @Override
    public Provider provider(Yaml.Mapping pool, ConfigValues values) {
        Secret publicKey = values.secret(pool, "public_key");
        Secret privateKey = values.secret(pool, "private_key");
        if (publicKey == null || privateKey == null) {
            throw pool.where().error("a UCloud pool needs the account's 'public_key' and 'private_key'");
        }
        return new UCloudAccount(
                ConfigKeys.url(pool, "endpoint").orElse("https://api.ucloud.cn"),
                ConfigKeys.required(pool, "region", "a name such as cn-bj2"),
                pool.text("project_id").orElse(null),
                publicKey,
                privateKey);
    }

    @Override
    public InstanceSpec instance(Yaml.Mapping template) {
        var all = new TreeMap<String, String>();
        Yaml.Mapping params = template.mapping("params");
        params.entries().forEach((name, value) -> {
            if (name.matches(OWN)) {
                throw params.at(name)
                        .error(
                                "'" + name
                                        + "' can't be among the 'params': Sortie sets it, by itself or from keys such as 'zone', 'image' and 'cpus'");
            }
            all.put(name, value.asText(name));
        });
        if (!all.computeIfAbsent("ChargeType", it -> "Dynamic").matches("Dynamic|Postpay")) {
            throw params.at("ChargeType")
                    .error(
                            "'ChargeType' must be Dynamic or Postpay, which go by the hour; any other would be paid anew for each machine");
        }
        long memory = template.parse("memory", Quantities::bytes).orElse(8L << 30);
        if (memory == 0 || memory % (1L << 30) != 0) {
            throw template.at("memory").error("UCloud takes 'memory' in whole GB");
        }
        all.put("Zone", ConfigKeys.required(template, "zone", "a name such as cn-bj2-04"));
        all.put("ImageId", ConfigKeys.required(template, "image", "the id of an image with cloud-init"));
        all.put("CPU", RentingReader.count(template, "cpus", 1).orElse(4).toString());
        all.put("Memory", Long.toString(memory >> 20));
        RentingReader.count(template, "gpus", 0).filter(it -> it > 0).ifPresent(gpus -> {
            all.put("GPU", gpus.toString());
            // The older 'UHostType' names the GPU too.
            if (!all.containsKey("UHostType")) {
                all.put(
                        "GpuType",
                        ConfigKeys.required(template, "gpu_type", "UCloud's name for the GPU, such as V100"));
                all.putIfAbsent("MachineType", "G");
            }
        });
        Map.of("Disks.0.IsBoot", "True", "Disks.0.Type", "CLOUD_SSD", "Disks.0.Size", "40")
                .forEach(all::putIfAbsent);
        if (!template.flag("private_address", false)) {
            Map.of(
                            "Bandwidth",
                            "100",
                            "PayMode",
                            "Traffic",
                            "OperatorName",
                            template.text("region").orElse("").startsWith("cn-") ? "Bgp" : "International")
                    .forEach((name, value) -> all.putIfAbsent("NetworkInterface.0.EIP." + name, value));
        }
        return new UHostSpec(all);
    }
}
