package dev.sortie.model.state;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/**
 * A GPU or MIG slice.
 *
 * @param id what goes into {@code CUDA_VISIBLE_DEVICES}
 * @param model empty if unknown
 * @param uuid empty if unknown
 * @param memory bytes, or 0 if unknown
 * @param freeMemory as last measured
 */
public record Gpu(String id, String model, String uuid, long memory, long freeMemory) {
    public Gpu ofModel(String name) {
        return new Gpu(id, name, uuid, memory, freeMemory);
    }

    /** True also if its memory is unknown. */
    public boolean hasFree(long bytes) {
        return memory == 0 || bytes <= freeMemory;
    }

    public boolean isOfType(String type) {
        return model.toLowerCase(Locale.ROOT).contains(type.toLowerCase(Locale.ROOT));
    }

    /** Whether an entry of {@code CUDA_VISIBLE_DEVICES} means this GPU. CUDA takes the start of a UUID too. */
    public boolean isNamed(String entry) {
        return id.equals(entry) || (entry.length() > "GPU-".length() && uuid.startsWith(entry));
    }

    /** The entries of {@code CUDA_VISIBLE_DEVICES}. As in CUDA, the list ends at the first that can't be a device. */
    public static List<String> entries(String visibleDevices) {
        return Arrays.stream(visibleDevices.split(","))
                .map(String::strip)
                .takeWhile(it -> it.matches("\\d+|(GPU|MIG)-\\S+"))
                .distinct()
                .toList();
    }
}
