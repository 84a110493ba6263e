package dev.sortie.pools.host;

import dev.sortie.runner.shell.Session;
import java.io.IOException;

/** Why a probe of a host failed, and how far it had got. */
record ProbeFailure(Stage stage, String message) {
    enum Stage {
        CONNECTION,
        PROFILE,
        WORK_FOLDER
    }

    static ProbeFailure of(IOException e) {
        if (e instanceof Session.Failed) {
            return new ProbeFailure(Stage.WORK_FOLDER, "its work folder can't be used: " + e.getMessage());
        }
        return new ProbeFailure(
                e instanceof LoginEnvironment.ProfileFailed ? Stage.PROFILE : Stage.CONNECTION,
                String.valueOf(e.getMessage()));
    }
}
