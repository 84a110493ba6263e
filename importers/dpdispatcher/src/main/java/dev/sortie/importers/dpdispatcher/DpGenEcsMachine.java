package dev.sortie.importers.dpdispatcher;

import static java.util.Objects.requireNonNullElse;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** DP-GEN's old AWS machine and its stage's task definition, as the keys of an ECS pool and a command. */
final class DpGenEcsMachine {
    /** The two placeholders lead to the task's folder, which is where Sortie starts it. */
    private static final Pattern ENTERS_FOLDER = Pattern.compile("(?s)\\s*cd\\s+(/\\S*?)/*%s/%s\\s*(?:&&|;)\\s*(.*)");

    private static final Pattern CLUSTER = Pattern.compile("ECS_CLUSTER=[\"']?([\\w-]+)");
    private static final Pattern REGION = Pattern.compile("arn:[\\w-]+:ecs:([a-z0-9-]+):");
    private static final Pattern MAY_BE_SECRET = Pattern.compile("(?i)passw|secret|token|auth|key");

    final Map<String, Object> pool = new LinkedHashMap<>();
    final @Nullable String command;

    /** As written, also where the pool has a variable in its place. */
    final Optional<String> userData;

    /** {@code variable} makes the variable that stands for a secret. */
    DpGenEcsMachine(DpSection machine, DpSection definition, int groupSize, UnaryOperator<String> variable) {
        DpSection order = machine.section("run_instances");
        Optional<String> stated = definition.text("task_definition");
        String shared = machine.required("remote_root").replaceFirst("/+$", "");
        stated.flatMap(it -> first(REGION, it)).ifPresent(it -> pool.put("region", it));
        userData = order.text("UserData");
        userData.flatMap(it -> first(CLUSTER, it)).ifPresent(it -> pool.put("cluster", it));
        stated.ifPresent(it -> pool.put("task_definition", it));
        DpSection override = definition.section("command_override");
        override.list("containerOverrides").stream().findFirst().ifPresent(first -> {
            DpSection container = override.part(first.asMapping("containerOverrides"));
            container.get("command");
            container.text("name").filter(it -> stated.isPresent()).ifPresent(it -> pool.put("container", it));
        });
        pool.put("files", shared + "/sortie");
        String written = definition.text("concrete_command").orElse(null);
        Matcher enters = ENTERS_FOLDER.matcher(requireNonNullElse(written, ""));
        command = enters.matches() ? enters.group(2) : written;
        if (stated.isEmpty()) {
            pool.put("volumes", List.of(Map.of("host_path", shared)));
            machine.note(
                    "", "the file has no task definition for this machine, so give the pool or the step an 'image'");
        } else if (enters.matches() && !enters.group(1).equals(shared)) {
            pool.put("files_in_container", enters.group(1) + "/sortie");
        }
        if (command != null && command.contains("%s")) {
            definition.drop(
                    "concrete_command", "take the placeholders out of 'run', which starts in the task's folder");
        }
        pool.put("max_tasks", Math.max(1, groupSize));
        if (!order.mapping.entries().isEmpty()) {
            pool.put("instances", instances(order, Math.max(1, groupSize), variable));
        }
    }

    private static Map<String, Object> instances(DpSection order, int most, UnaryOperator<String> variable) {
        var keys = new LinkedHashMap<String, Object>(Map.of("max_nodes", most));
        DpSection template = order.section("LaunchTemplate");
        template.text("LaunchTemplateId")
                .or(() -> template.text("LaunchTemplateName"))
                .ifPresent(it -> keys.put("launch_template", it));
        template.text("Version").ifPresent(it -> keys.put("launch_template_version", it));
        order.text("InstanceType").ifPresent(it -> keys.put("instance_type", it));
        order.text("ImageId").ifPresent(it -> keys.put("image", it));
        order.text("KeyName").ifPresent(it -> keys.put("key_pair", it));
        order.text("SubnetId").ifPresent(it -> keys.put("subnet", it));
        DpSection profile = order.section("IamInstanceProfile");
        profile.text("Arn").or(() -> profile.text("Name")).ifPresent(it -> keys.put("instance_profile", it));
        keys.put("security_groups", order.texts("SecurityGroupIds"));
        keys.put(
                "disks",
                order.list("BlockDeviceMappings").stream()
                        .flatMap(it -> disk(order.part(it.asMapping("BlockDeviceMappings"))).stream())
                        .toList());
        keys.values().removeIf(List.of()::equals);
        order.section("InstanceMarketOptions")
                .text("MarketType")
                .filter("spot"::equals)
                .ifPresent(it -> keys.put("spot", "only"));
        order.text("UserData")
                .ifPresent(it -> keys.put(
                        "user_data",
                        MAY_BE_SECRET.matcher(it).find() ? Map.of("env", variable.apply("user_data")) : it));
        List.of("MinCount", "MaxCount")
                .forEach(key -> order.drop(key, "instances are ordered one by one, as tasks wait"));
        if (order.section("Monitoring").flag("Enabled", false)) {
            order.drop("Monitoring", "set it in a launch template");
        }
        return keys;
    }

    private static Optional<Map<String, Object>> disk(DpSection mapping) {
        DpSection volume = mapping.section("Ebs");
        var disk = new LinkedHashMap<String, Object>(Map.of("device", mapping.required("DeviceName")));
        int size = volume.number("VolumeSize", 1, 0);
        disk.put("size", size + "GB");
        volume.text("VolumeType").ifPresent(it -> disk.put("type", it));
        if (!volume.flag("DeleteOnTermination", true)) {
            volume.drop("DeleteOnTermination", "disks go with their instance, so that none is left behind");
        }
        if (size == 0) {
            mapping.note("DeviceName", "a disk without a 'VolumeSize' has to be in a launch template");
        }
        return size == 0 ? Optional.empty() : Optional.of(disk);
    }

    private static Optional<String> first(Pattern pattern, String text) {
        return pattern.matcher(text).results().map(it -> it.group(1)).findFirst();
    }
}
