package dev.sortie.pools.vm;

import dev.sortie.files.Text;
import dev.sortie.model.Shell;
import dev.sortie.model.config.Secret;
import dev.sortie.runner.shell.Shells;
import dev.sortie.storages.s3.AwsAccount;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The bash text that a machine is sent. {@code boot.sh} describes the files that it names. */
final class Scripts {
    private static final String STATE = "/var/lib/sortie";
    private static final String INBOX = STATE + "/inbox/";

    /** Without {@code compat_dir}, which came with version 1.92, s3fs takes a prefix only if an object has that name. */
    private static final String S3FS = """
            [[ $(s3fs --help) == *' compat_dir'* ]] && prefixes=,compat_dir || prefixes=
            s3fs %s$prefixes
            """;

    /** It tells only the system's log why it died. */
    private static final String S3FS_REASON =
            "\": $(journalctl --sync; journalctl -qn1 -p crit -o cat -t s3fs | sed 's/^[^ ]*): //')\"";

    private Scripts() {}

    /** {@code patience} holds until the server's first beat. */
    static Secret userData(String user, SshKeyPair host, SshKeyPair login, Duration patience) {
        return new Secret(resource(
                "boot.sh",
                "user=" + Shell.quote(user) + " host_key="
                        + Shell.quote(host.secret().reveal()) + " host_public=" + Shell.quote(host.shown())
                        + " login_public=" + Shell.quote(login.shown()) + " patience=" + patience.toSeconds()));
    }

    /** Hands the setup over unless that has been done. Prints the status, if there is one yet, and the host keys. */
    static String handOver(VmConfig.Setup setup) {
        var mounts = new StringBuilder();
        for (int i = 0; i < setup.mounts().size(); i++) {
            mounts.append(mount(setup.mounts().get(i), STATE + "/s3fs" + i));
        }
        return "umask 077; [[ -e " + INBOX + "setup || -e " + STATE + "/setup ]] || { "
                + put(
                        "setup",
                        "boot_script=" + Shell.quote(setup.bootScript().reveal()) + " mounts="
                                + Shell.quote(mounts.toString()))
                + "; } || exit\nfor try in 1 2 3 4 5 6 7 8 9 10; do [[ -e " + STATE
                + "/status ]] || sleep 0.2; done\ncat " + STATE + "/status 2>/dev/null && cat " + STATE
                + "/host_keys; true";
    }

    /** {@code addresses} is null if the last ones are to stay. */
    static String beat(String site, @Nullable Secret addresses, Duration patience) {
        return "umask 077; " + put("leave", resource("leave.sh", "site=" + Shells.path(site)))
                + (addresses == null ? "" : " && " + put("urls", addresses.reveal()))
                + " && " + put("beat", Long.toString(patience.toSeconds()));
    }

    private static String mount(VmConfig.Mount mount, String passwords) {
        var options = new ArrayList<>(List.of(mount.writable() ? "rw" : "ro"));
        String script = "mkdir -p " + Shell.quote(mount.at()) + "\n";
        AwsAccount s3 = mount.s3();
        if (s3 != null) {
            options.addAll(List.of("allow_other", mount.writable() ? "umask=0000" : "umask=0022"));
            if (s3.accessKey() != null && s3.secretKey() != null) {
                script += "(umask 077; echo "
                        + Shell.quote(
                                s3.accessKey().reveal() + ":" + s3.secretKey().reveal()) + " >" + passwords + ")\n";
            }
            options.add(s3.accessKey() == null ? "iam_role=auto" : "passwd_file=" + passwords);
            options.addAll(s3.region() == null ? List.of() : List.of("endpoint=" + s3.region()));
            options.addAll(
                    s3.endpoint() != null
                            ? List.of("url=" + s3.endpoint(), "use_path_request_style")
                            : s3.region() != null
                                    ? List.of("url=https://s3." + s3.region() + ".amazonaws.com")
                                    : List.of());
        }
        options.addAll(mount.options());
        String words = Shells.words(List.of(mount.source(), mount.at(), "-o", String.join(",", options)));
        String folder = Shell.quote(mount.at());
        return script
                + (s3 == null
                        ? "mount -t nfs " + words + "\n" + mounted(folder, "")
                        : S3FS.formatted(words) + mounted(folder, S3FS_REASON));
    }

    /** A mount can succeed and then die, which only a look into the folder shows. {@code reason} is a word for bash. */
    private static String mounted(String folder, String reason) {
        return """
                ls %1$s >/dev/null && mountpoint -q %1$s || { echo %1$s 'is not mounted'%2$s; exit 1; }
                """.formatted(folder, reason);
    }

    private static String put(String name, String text) {
        return "printf %s " + Shell.quote(text) + " >" + INBOX + name + ".$$ && mv " + INBOX + name + ".$$ " + INBOX
                + name;
    }

    private static String resource(String name, String values) {
        return Text.resource(Scripts.class, name).replace("# VALUES", values);
    }
}
