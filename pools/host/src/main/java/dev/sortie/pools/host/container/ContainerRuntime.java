package dev.sortie.pools.host.container;

import static java.util.Objects.requireNonNullElse;

import org.jspecify.annotations.Nullable;

/** A container runtime as one node has it. Rootless Docker differs in that its root is already the user. */
public enum ContainerRuntime {
    DOCKER("docker"),
    ROOTLESS_DOCKER("docker"),
    PODMAN("podman"),
    APPTAINER("apptainer");

    private final String program;

    ContainerRuntime(String program) {
        this.program = program;
    }

    public String program() {
        return program;
    }

    /** A script that prints the constant of the stated runtime, or else of the first that works; or fails, saying why. */
    static String detection(@Nullable String stated, boolean cluster) {
        return "why='none of docker, podman and apptainer is installed'\n"
                + "for it in "
                + requireNonNullElse(stated, cluster ? "apptainer podman docker" : "docker podman apptainer") + "; do\n"
                + """
                  command -v $it >/dev/null || { [[ $why == none* && $only ]] && why="$it is not installed"; continue; }
                  case $it in
                    docker) said=$(docker version 2>&1 && docker info -f '{{.SecurityOptions}}' 2>&1) && { [[ $said == *rootless* ]] && echo ROOTLESS_DOCKER || echo DOCKER; exit; } ;;
                    podman) said=$(podman images -q 2>&1) && echo PODMAN && exit ;;
                    apptainer) said=$(apptainer version 2>&1) && echo APPTAINER && exit ;;
                  esac
                  [[ $why == none* ]] && why="$it: ${said##*$'\\n'}"
                done
                echo "$why"; exit 1
                """.replace("$only", stated == null ? "''" : "1");
    }
}
