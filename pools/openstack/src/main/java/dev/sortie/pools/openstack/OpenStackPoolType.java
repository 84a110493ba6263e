package dev.sortie.pools.openstack;

import dev.sortie.model.config.Secret;
import dev.sortie.pools.vm.VmPoolType;
import dev.sortie.pools.vm.rent.InstanceSpec;
import dev.sortie.pools.vm.rent.Provider;
import dev.sortie.pools.vm.rent.RentingReader;
import dev.sortie.spec.config.ConfigKeys;
import dev.sortie.spec.config.ConfigValues;
import dev.sortie.spec.yaml.Yaml;
import java.util.List;

/** Pools of machines at an OpenStack cloud. */
public final class OpenStackPoolType extends VmPoolType {
    @Override
    public List<String> names() {
        return List.of("openstack");
    }

    @Override
    public List<String> accountKeys() {
        return List.of("auth", "region");
    }

    @Override
    public List<String> instanceKeys() {
        return List.of(
                "flavor", "image", "gpu_image", "networks", "key_pair", "security_groups", "zone", "boot_volume");
    }

    @Override
    public List<String> namingKeys() {
        return List.of("flavor");
    }

    @Override
    public Provider provider(Yaml.Mapping pool, ConfigValues values) {
        Yaml.Mapping auth = pool.mapping("auth");
        boolean application = auth.has("credential_id") || auth.has("credential_secret");
        auth.allowOnly(
                application
                        ? List.of("url", "credential_id", "credential_secret")
                        : List.of(
                                "url",
                                "username",
                                "password",
                                "user_domain",
                                "project_id",
                                "project_name",
                                "project_domain"),
                application ? "'auth' with an application credential" : "'auth'");
        String url = ConfigKeys.url(auth, "url").orElse(null);
        String name = auth.text(application ? "credential_id" : "username").orElse(null);
        Secret secret = values.secret(auth, application ? "credential_secret" : "password");
        if (url == null
                || name == null
                || secret == null
                || !(application || auth.has("project_id") || auth.has("project_name"))) {
            throw pool.at("auth")
                    .error(
                            "an OpenStack pool needs 'auth' with Keystone's 'url', and either 'username', 'password' and 'project_id' or 'project_name', or 'credential_id' and 'credential_secret'");
        }
        return new OpenStackAccount(
                url.endsWith("/v3") ? url : url + "/v3",
                pool.text("region").orElse(null),
                application,
                name,
                secret,
                auth.text("user_domain").orElse("Default"),
                auth.text("project_id").orElse(null),
                auth.text("project_name").orElse(null),
                auth.text("project_domain").orElse("Default"));
    }

    @Override
    public InstanceSpec instance(Yaml.Mapping template) {
        return new NovaSpec(
                ConfigKeys.required(template, "flavor", "a flavour's name or id"),
                ConfigKeys.required(
                        template,
                        template.has("gpu_image") && !template.has("image") ? "gpu_image" : "image",
                        "an image's name or id"),
                template.text("gpu_image").orElse(null),
                ConfigKeys.texts(template, "networks"),
                template.text("key_pair").orElse(null),
                ConfigKeys.texts(template, "security_groups"),
                template.text("zone").orElse(null),
                template.has("boot_volume") ? RentingReader.gigabytes(template, "boot_volume") : null);
    }
}
