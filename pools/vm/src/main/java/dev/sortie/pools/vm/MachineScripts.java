package dev.sortie.pools.vm;

import dev.sortie.files.Text;
import dev.sortie.model.config.Secret;
import dev.sortie.runner.shell.ShellScript;
import dev.sortie.storages.s3.AwsAccount;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bash text that a machine is sent. {@code boot.sh} describes the files that it names. */
final class MachineScripts {
    private static final String S3FS_KEYS = "/var/lib/sortie/s3fs";

    private MachineScripts() {}

    /** {@code orphanAfter} holds until the server's first beat. */
    static Secret userData(String user, SshKeyPair host, SshKeyPair login, Duration orphanAfter) {
        return new Secret(withValues(
                "boot.sh",
                new ShellScript()
                        .set("user", user)
                        .set("host_key", host.secret().reveal())
                        .set("host_public", host.shown())
                        .set("login_public", login.shown())
                        .set("patience", orphanAfter.toSeconds())));
    }

    /** Hands the setup over unless that has been done. Prints the status, if there is one yet, and the host keys. */
    static String handOver(VmConfig.Setup setup) {
        ShellScript mounts = ShellScript.of(MachineScripts.class, "mounts.sh");
        for (int i = 0; i < setup.mounts().size(); i++) {
            addMount(mounts, setup.mounts().get(i), S3FS_KEYS + i);
        }
        var values = new ShellScript()
                .set("boot_script", setup.bootScript().reveal())
                .set("mounts", mounts.text());
        return ShellScript.of(MachineScripts.class, "inbox.sh")
                .call("hand_over", values.text())
                .text();
    }

    /** {@code addresses} is null if the last ones are to stay. */
    static String beat(String site, @Nullable Secret addresses, Duration orphanAfter) {
        ShellScript script = ShellScript.of(MachineScripts.class, "inbox.sh")
                .call(
                        "put",
                        "leave",
                        withValues("leave.sh", new ShellScript().set("site", new ShellScript.NodePath(site))));
        if (addresses != null) {
            script.call("put", "urls", addresses.reveal());
        }
        return script.call("put", "beat", orphanAfter.toSeconds()).text();
    }

    private static void addMount(ShellScript script, VmConfig.Mount mount, String keyFile) {
        var options = new ArrayList<>(List.of(mount.writable() ? "rw" : "ro"));
        AwsAccount s3 = mount.s3();
        if (s3 != null) {
            options.addAll(List.of("allow_other", mount.writable() ? "umask=0000" : "umask=0022"));
            if (s3.accessKey() != null && s3.secretKey() != null) {
                script.call(
                        "save_keys",
                        keyFile,
                        s3.accessKey().reveal() + ":" + s3.secretKey().reveal());
            }
            options.add(s3.accessKey() == null ? "iam_role=auto" : "passwd_file=" + keyFile);
            options.addAll(s3.region() == null ? List.of() : List.of("endpoint=" + s3.region()));
            options.addAll(
                    s3.endpoint() != null
                            ? List.of("url=" + s3.endpoint(), "use_path_request_style")
                            : s3.region() != null
                                    ? List.of("url=https://s3." + s3.region() + ".amazonaws.com")
                                    : List.of());
        }
        options.addAll(mount.options());
        script.call(s3 == null ? "mount_nfs" : "mount_s3", mount.source(), mount.at(), String.join(",", options));
    }

    /** These two scripts are stored as files, and start with a "#!" line, so their values go where they say. */
    private static String withValues(String name, ShellScript values) {
        return Text.resource(MachineScripts.class, name).replace("# VALUES\n", values.text());
    }
}
