package dev.sortie.client;

import dev.sortie.files.Disk;
import dev.sortie.files.Stat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** A server's process on this machine, which tells what its silence on the network does not. */
public record ServerProcess(long pid) {
    /** The CPU time that it has had. A busy server keeps adding to it. */
    Optional<Duration> cpuTime() {
        return ProcessHandle.of(pid).flatMap(it -> it.info().totalCpuDuration());
    }

    /** Whether a signal or a debugger has stopped it. Only Linux tells. */
    public boolean suspended() {
        try {
            String status = Files.readString(Path.of("/proc/" + pid + "/stat"));
            return status.substring(status.lastIndexOf(')')).matches("(?s)\\) [Tt] .*");
        } catch (IOException e) {
            return false;
        }
    }

    /** Whether it has a file open. Where the system does not tell, that is taken on trust. */
    public boolean hasOpen(Path file) {
        if (!Files.isDirectory(Path.of("/proc/self/fd"))) {
            return true;
        }
        try {
            Optional<Stat> wanted = Stat.of(file);
            for (Path descriptor : Disk.list(Path.of("/proc/" + pid + "/fd"))) {
                if (Stat.of(descriptor)
                        .flatMap(
                                open -> wanted.filter(it -> it.device() == open.device() && it.inode() == open.inode()))
                        .isPresent()) {
                    return true;
                }
            }
            return false;
        } catch (IOException e) {
            return false;
        }
    }
}
