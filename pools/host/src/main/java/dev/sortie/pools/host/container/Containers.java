package dev.sortie.pools.host.container;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Resources;
import dev.sortie.model.Shell;
import dev.sortie.model.plan.Container;
import dev.sortie.model.plan.Input;
import dev.sortie.model.plan.Service;
import dev.sortie.model.state.Seat;
import dev.sortie.pool.Launch;
import dev.sortie.runner.ExecutionEnvironment;
import dev.sortie.runner.LogMarks;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.remote.NodeFolder;
import dev.sortie.runner.script.ServicePorts;
import dev.sortie.runner.shell.Shells;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Wraps a task's command in its container. The runner then treats the runtime's client as it would any task. */
public final class Containers {
    /** Variables cross under another name, so that a task's PATH or DOCKER_HOST does not reach the runtime's client. */
    private static final String CARRIED = "SORTIE_CARRIED_";
    /** As process 1 it passes TERM on to all of the container's processes, and stays until they have gone.
     * What root made is then given to the user, if one is named. */
    private static final String ENTRY = """
            shell='sh -e'; command -v bash >/dev/null && shell='bash -e -o pipefail'
            [ $$ = 1 ] || exec $shell -c "$1"
            trap 'stopped=1; echo "%s" >&2; kill -TERM -1' TERM
            $shell -c "$1" & wait $!
            code=$?
            [ -z "$stopped" ] || while kill -0 -1 2>/dev/null; do sleep 0.1 2>/dev/null || sleep 1; done
            [ -z "$2" ] || chown -hR "$2" /workspace
            exit $code""".formatted(LogMarks.CONTAINER_STOPPED);
    /** A daemon that the client starts, such as Podman's, serves other tasks too and must not look like this one's. */
    private static final String UNMARK = "unset SORTIE_SLOT; exec 18<&- 19<&-\n";

    private static final List<String> CLIENT_VARIABLES =
            List.of("PATH", "HOME", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONFIG", "DOCKER_CONTEXT");

    /** What a container may use. {@code devices} is a word for bash that lists its GPUs. */
    private record Share(int cpus, long memory, int gpus, String devices, String cores) {
        /** In a batch job, which GPUs it gets is known only there. */
        static Share of(Launch launch) {
            Seat seat = launch.attempt().seat();
            Resources asked = launch.resources();
            return new Share(
                    asked.cpus(),
                    asked.memory(),
                    asked.gpuCount(),
                    seat == null ? "\"$CUDA_VISIBLE_DEVICES\"" : Shell.quote(String.join(",", seat.gpus())),
                    seat == null ? "" : seat.coreList());
        }
    }

    private final Images images;
    private final String label;
    private volatile @Nullable ContainerRuntime used;

    /** {@code owner} tells this server's containers on this node from all others. */
    public Containers(Images images, String owner) {
        this.images = images;
        this.label = "dev.sortie.owner=" + owner;
    }

    public CompletableFuture<?> prepare(Launch launch) {
        return images.ensure(launch.id().run(), requireNonNull(launch.image()), launch.blobs())
                .thenCompose(images::loader);
    }

    /** {@code environment} is for the runtime's client; the container sees only {@code variables} and the pool's.
     * A service has its user's folder for a workspace. */
    public ExecutionEnvironment.Command command(
            Launch launch,
            Workspaces.Place place,
            ContainerSettings pool,
            Map<String, String> environment,
            Map<String, String> variables,
            @Nullable String userFolder) {
        Images.Ready image = images.ensure(launch.id().run(), requireNonNull(launch.image()), launch.blobs())
                .join();
        ContainerRuntime engine = image.engine();
        Share share = Share.of(launch);
        var inside = new LinkedHashMap<>(Map.of(
                "HOME",
                launch.spec().environment().container().root() ? "/root" : "/tmp",
                "USER",
                environment.getOrDefault("USER", "sortie"),
                "SORTIE_PARAMS",
                "/sortie/params.json",
                "SORTIE_METRICS",
                "/sortie/metrics"));
        Service service = launch.spec().service();
        if (service != null) {
            inside.put("HOME", "/workspace");
            inside.putAll(ServicePorts.variables(service, true));
        }
        if (launch.task().hasDataset()) {
            inside.put("DATASET_DIR", "/dataset");
        }
        inside.putAll(pool.env());
        inside.putAll(variables);
        if (engine != ContainerRuntime.APPTAINER) {
            // The container has only its own GPUs, which it counts from 0.
            inside.put(
                    "CUDA_VISIBLE_DEVICES",
                    IntStream.range(0, share.gpus()).mapToObj(Integer::toString).collect(Collectors.joining(",")));
            used = engine;
        }
        var carried = new LinkedHashMap<String, String>();
        var entry = new StringBuilder();
        inside.forEach((name, value) -> {
            carried.put((engine == ContainerRuntime.APPTAINER ? "APPTAINERENV_" : "") + CARRIED + name, value);
            entry.append("export ")
                    .append(name)
                    .append("=\"$")
                    .append(CARRIED)
                    .append(name)
                    .append("\"; unset ")
                    .append(CARRIED)
                    .append(name)
                    .append('\n');
        });
        var mounts = new ArrayList<>(List.of(
                userFolder == null ? Shell.quote(place.folder() + ":/workspace") : "\"$PWD\":/workspace",
                "\"$SORTIE_PARAMS\":/sortie/params.json:ro",
                "\"$SORTIE_METRICS\":/sortie/metrics"));
        launch.mounts().values().forEach(path -> mounts.add(Shells.path(path) + ":" + Shells.path(path) + ":ro"));
        if (launch.task().hasDataset()) {
            mounts.add(Shells.path(requireNonNull(launch.mounts().get(Input.DATASET))) + ":/dataset:ro");
        }
        Container asked = launch.spec().environment().container();
        asked.mounts().forEach(mount -> mounts.add(Shell.quote(mount)));
        Optional.ofNullable(asked.workspace()).ifPresent(it -> mounts.add(Shell.quote(place.folder() + ":" + it)));
        boolean ownNetwork = engine != ContainerRuntime.APPTAINER
                && !String.join(" ", pool.options()).matches("(?s).*--net(work)?[= ]host.*");
        String before = service == null || userFolder == null
                ? ""
                : ServicePorts.choose(service, launch.attempt().seat() == null)
                        + (ownNetwork
                                ? ""
                                : ServicePorts.export(
                                        service,
                                        (engine == ContainerRuntime.APPTAINER ? "APPTAINERENV_" : "") + CARRIED))
                        + NodeFolder.enter(userFolder);
        String published = service != null && ownNetwork ? ServicePorts.publish(service) : "";
        pool.mounts().forEach(mount -> mounts.add(Shell.quote(mount)));
        String name = "sortie-" + launch.id();
        BiFunction<String, String, String> wrap = (container, script) -> before + ": >>\"$SORTIE_METRICS\"\n"
                + (engine == ContainerRuntime.APPTAINER
                        ? apptainer(share, mounts, launch.attempt().seat() == null)
                        : UNMARK
                                + images.loader(image).join()
                                + run(engine, container, launch, share, mounts, carried.keySet()))
                + published + " " + Shells.words(pool.options()) + " " + image.handle()
                + (engine == ContainerRuntime.APPTAINER ? " sh" : "")
                + " -c " + Shell.quote(entry + ENTRY) + " sh "
                + Shell.quote(
                        script.contains(Container.ENTRYPOINT)
                                ? Container.ENTRYPOINT + "() ( " + image.program() + " ); " + script
                                : script)
                + (asked.root() && engine == ContainerRuntime.DOCKER ? " \"$(id -u):$(id -g)\"" : "");
        return new ExecutionEnvironment.Command(
                wrap.apply(name, launch.script()),
                launch.check() == null ? "" : wrap.apply(name + "-check", launch.check()),
                engine == ContainerRuntime.APPTAINER
                        ? ""
                        : (pool.required() && launch.spec().staged() ? disarmLinks(launch, place) : "")
                                + after(engine, name, environment),
                environment,
                carried);
    }

    /** Removes containers whose creation outran their attempt's stop. */
    public void tidy() throws IOException {
        ContainerRuntime engine = used;
        if (engine != null) {
            images.run("for id in $(" + engine.program() + " ps -aq --filter label=" + Shell.quote(label)
                    + " 2>/dev/null); do " + engine.program() + " rm -fv $id; done; true");
            used = null;
        }
    }

    private String run(
            ContainerRuntime engine,
            String name,
            Launch launch,
            Share share,
            List<String> mounts,
            Set<String> variables) {
        var words = new StringJoiner(" ")
                .add("exec")
                .add(engine.program())
                .add("run --pull=never --log-driver=none --entrypoint sh -w /workspace --name")
                .add(name)
                .add("--label")
                .add(Shell.quote(label))
                .add("--label dev.sortie.attempt=" + launch.id());
        if (launch.spec().environment().container().hostNetwork()) {
            words.add("--network=host");
        }
        words.add(
                launch.spec().environment().container().root()
                        ? "--user 0:0"
                        : engine == ContainerRuntime.DOCKER
                                ? "--user \"$(id -u):$(id -g)\" $(printf -- '--group-add %s ' $(id -G))"
                                : engine == ContainerRuntime.PODMAN ? "$( ((UID == 0)) || echo --userns=keep-id)" : "");
        words.add(limits(engine, share));
        if (share.gpus() == 0) {
            words.add("-e NVIDIA_VISIBLE_DEVICES=void");
        } else if (engine == ContainerRuntime.PODMAN) {
            words.add("$(IFS=,; devices=" + share.devices() + "; printf -- '--device nvidia.com/gpu=%s ' $devices)");
        } else {
            words.add("--gpus '\"device='" + share.devices() + "'\"'");
        }
        mounts.forEach(mount -> words.add("-v").add(mount));
        variables.forEach(variable -> words.add("-e").add(variable));
        return words.toString();
    }

    /**
     * Apptainer's processes are the slot's own descendants, so the runner ends them like any others. Limits of its own
     * would take them out of a batch job's cgroup.
     */
    private static String apptainer(Share share, List<String> mounts, boolean inJob) {
        return (inJob ? "export APPTAINERENV_CUDA_VISIBLE_DEVICES=" + share.devices() + "\n" : "") + "exec "
                + (share.cores().isEmpty() ? "" : "taskset -c " + share.cores() + " ")
                + "apptainer --quiet exec --cleanenv --no-eval --no-home --pwd /workspace "
                + (inJob ? "" : limits(ContainerRuntime.APPTAINER, share))
                + (share.gpus() == 0 ? "" : " --nv")
                + mounts.stream().map(it -> " -B " + it).collect(Collectors.joining());
    }

    /** Without root, a runtime refuses a limit whose controller systemd has not handed to the user. */
    private static String limits(ContainerRuntime engine, Share share) {
        var options = new LinkedHashMap<String, String>();
        options.put(
                "cpu",
                "--cpus=$((" + share.cpus() + " < $(getconf _NPROCESSORS_ONLN) ? " + share.cpus()
                        + " : $(getconf _NPROCESSORS_ONLN)))");
        if (!share.cores().isEmpty()) {
            options.put("cpuset", "--cpuset-cpus=" + share.cores());
        }
        if (share.memory() > 0) {
            options.put("memory", "--memory=" + share.memory() + " --memory-swap=" + share.memory());
        }
        String session =
                engine == ContainerRuntime.APPTAINER ? "[[ $DBUS_SESSION_BUS_ADDRESS && $XDG_RUNTIME_DIR ]] && " : "";
        return options.entrySet().stream()
                .map(it -> engine == ContainerRuntime.DOCKER
                        ? it.getValue()
                        : "$(" + session + "grep -qsw " + it.getKey()
                                + " /sys/fs/cgroup/user.slice/user-$UID.slice/user@$UID.service/cgroup.controllers || ((UID == 0)) && echo "
                                + it.getValue() + ")")
                .collect(Collectors.joining(" "));
    }

    private static String after(ContainerRuntime engine, String name, Map<String, String> environment) {
        String client = engine.program();
        String exports = CLIENT_VARIABLES.stream()
                .filter(environment::containsKey)
                .map(it -> " " + it + "=" + Shell.quote(requireNonNull(environment.get(it))))
                .collect(Collectors.joining());
        return UNMARK + (exports.isEmpty() ? "" : "export" + exports + "\n")
                + "ids=$(" + client + " ps -aq --filter name=" + Shell.quote("^/?" + name + "(-check)?$")
                + ") || exit 1\n"
                + "[[ $ids ]] || exit 0\n"
                + "killed=$(" + client + " inspect -f '{{.State.OOMKilled}}' $ids)\n"
                + client + " rm -fv " + (engine == ContainerRuntime.PODMAN ? "-t 0 " : "") + "$ids || exit 1\n"
                + "[[ $killed != *true* ]] || exit 3";
    }

    /** Outputs are collected outside the container, where a link could lead to the host's own files. Such links are
     * removed, as are those that a realpath without GNU's -m can't follow. */
    private static String disarmLinks(Launch launch, Workspaces.Place place) {
        String inside = Stream.concat(
                        Stream.of(Shell.quote(place.folder())),
                        launch.mounts().values().stream().map(Shells::path))
                .map(it -> "\"$(realpath $m " + it + " || echo nowhere)\"/*")
                .collect(Collectors.joining("|"));
        return "disarm() { m=-m; realpath -m /no/such/path || m=; cd / && chmod -R u+rX "
                + Shell.quote(place.folder()) + "; find "
                + Shell.quote(place.folder()) + " -type l -print0 | while IFS= read -r -d '' link; do "
                + "case $(realpath $m \"$link\")/ in " + inside
                + ") ;; *) chmod u+w \"${link%/*}\"; rm -f \"$link\" ;; esac; done; }; trap disarm EXIT\n";
    }
}
