package dev.sortie.pools.aws.ec2;

import dev.sortie.pools.vm.VmPoolType;
import dev.sortie.pools.vm.rent.InstanceSpec;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.RentingReader;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.storages.s3.AwsAccount;
import java.util.List;

/** Pools of machines at EC2. */
public final class Ec2PoolType extends VmPoolType {
    @Override
    public List<String> names() {
        return List.of("ec2");
    }

    @Override
    protected boolean deletesOnShutdown() {
        return true;
    }

    @Override
    public List<String> accountKeys() {
        return AwsAccount.KEYS;
    }

    @Override
    public List<String> instanceKeys() {
        return List.of(
                "launch_template",
                "launch_template_version",
                "instance_type",
                "image",
                "key_pair",
                "subnet",
                "security_groups",
                "instance_profile",
                "disks",
                "spot",
                "spot_price");
    }

    @Override
    public List<String> namingKeys() {
        return List.of("launch_template", "instance_type");
    }

    @Override
    public Provider provider(Yaml.Mapping pool, ConfigValues values) {
        ConfigKeys.url(pool, "endpoint");
        if (pool.text("region").filter(it -> !it.matches("[a-z0-9-]+")).isPresent()) {
            throw pool.at("region").error("'region' must be a name such as us-east-1");
        }
        return new Ec2Account(AwsAccount.read(pool, values));
    }

    @Override
    public InstanceSpec instance(Yaml.Mapping template) {
        if (!template.has("launch_template") && !(template.has("instance_type") && template.has("image"))) {
            throw template.where()
                    .error("an EC2 machine needs a 'launch_template', or an 'instance_type' and an 'image'");
        }
        String version = template.text("launch_template_version").orElse("$Default");
        if (template.has("launch_template_version")
                && !(template.has("launch_template") && version.matches("\\d+|\\$Default|\\$Latest"))) {
            throw template.at("launch_template_version")
                    .error(
                            "'launch_template_version' goes with a 'launch_template', and is a number, $Latest or $Default");
        }
        return new Ec2Spec(
                template.text("launch_template").orElse(null),
                version,
                template.text("instance_type").orElse(null),
                template.text("image").orElse(null),
                template.text("key_pair").orElse(null),
                template.text("subnet").orElse(null),
                ConfigKeys.texts(template, "security_groups"),
                template.text("instance_profile").orElse(null),
                template.list("disks").stream().map(Ec2PoolType::volume).toList());
    }

    private static Ec2Spec.Volume volume(Yaml item) {
        Yaml.Mapping disk = item.asMapping("each of 'disks'").allowOnly(List.of("device", "size", "type"), "a disk");
        int gigabytes = RentingReader.gigabytes(disk, "size");
        return new Ec2Spec.Volume(
                ConfigKeys.required(disk, "device", "a name such as /dev/xvda"),
                gigabytes,
                disk.text("type").orElse(null));
    }
}
