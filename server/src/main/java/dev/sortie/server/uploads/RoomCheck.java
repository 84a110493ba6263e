package dev.sortie.server.uploads;

import dev.sortie.model.SortieException;
import dev.sortie.server.loop.DiskSpaceGuard;
import dev.sortie.server.loop.SchedulerLoop;

/** Tells whether the server can take anything more in. */
public record RoomCheck(SchedulerLoop loop, DiskSpaceGuard disks) {
    /** Refuses, with the reason, if it can't. */
    public void require() {
        loop.problem().or(disks::storeFull).ifPresent(why -> {
            throw SortieException.unavailable(why);
        });
    }
}
