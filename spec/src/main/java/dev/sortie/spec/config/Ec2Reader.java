package dev.sortie.spec.config;

import dev.sortie.model.config.InstanceSpec;
import dev.sortie.model.config.Provider;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;

/** The keys of machines at EC2. */
final class Ec2Reader implements RentingReader.Dialect {
    @Override
    public List<String> accountKeys() {
        return Access.AWS_KEYS;
    }

    @Override
    public List<String> blueprintKeys() {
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
    public Provider provider(Yaml.Mapping pool, Access access) {
        RentingReader.url(pool, "endpoint");
        if (pool.text("region").filter(it -> !it.matches("[a-z0-9-]+")).isPresent()) {
            throw pool.at("region").error("'region' must be a name such as us-east-1");
        }
        return new Provider.Ec2(access.aws(pool));
    }

    @Override
    public InstanceSpec blueprint(Yaml.Mapping template) {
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
        return new InstanceSpec.Ec2(
                template.text("launch_template").orElse(null),
                version,
                template.text("instance_type").orElse(null),
                template.text("image").orElse(null),
                template.text("key_pair").orElse(null),
                template.text("subnet").orElse(null),
                RentingReader.texts(template, "security_groups"),
                template.text("instance_profile").orElse(null),
                template.list("disks").stream().map(Ec2Reader::volume).toList());
    }

    private static InstanceSpec.Volume volume(Yaml item) {
        Yaml.Mapping disk = item.asMapping("each of 'disks'").allowOnly(List.of("device", "size", "type"), "a disk");
        int gigabytes = RentingReader.gigabytes(disk, "size");
        return new InstanceSpec.Volume(
                RentingReader.required(disk, "device", "a name such as /dev/xvda"),
                gigabytes,
                disk.text("type").orElse(null));
    }
}
