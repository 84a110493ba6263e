package dev.sortie.pools.host;

import dev.sortie.model.state.Gpu;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes sense of what {@code nvidia-smi} prints. */
public final class GpuList {
    private static final Pattern CARD = Pattern.compile("GPU (\\d+): (.*) \\(UUID: (\\S+)\\)");
    private static final Pattern SLICE =
            Pattern.compile("MIG (\\S*?(\\d+)gb\\S*|\\S+)\\s+Device\\s+\\d+: \\(UUID: (\\S+)\\)");
    private static final Pattern MEMORY = Pattern.compile("^(GPU-\\S+), (\\d{1,9}), (\\d{1,9})$", Pattern.MULTILINE);

    private GpuList() {}

    /**
     * Reads {@code -L}, and any lines of UUID, total and free mebibytes. A card split with MIG is replaced by its slices,
     * which CUDA knows by UUID and whose size is in their name.
     */
    public static List<Gpu> parse(String listing) {
        var memory = new HashMap<String, List<Long>>();
        MEMORY.matcher(listing)
                .results()
                .forEach(it -> memory.put(
                        it.group(1), List.of(Long.parseLong(it.group(2)) << 20, Long.parseLong(it.group(3)) << 20)));
        var gpus = new ArrayList<Gpu>();
        Gpu card = null;
        for (String line : listing.lines().map(String::strip).toList()) {
            Matcher match = CARD.matcher(line);
            if (match.matches()) {
                List<Long> sizes = memory.getOrDefault(match.group(3), List.of(0L, 0L));
                card = new Gpu(match.group(1), match.group(2), match.group(3), sizes.get(0), sizes.get(1));
                gpus.add(card);
            } else if (card != null && match.usePattern(SLICE).reset().matches()) {
                long size = match.group(2) == null ? 0 : Long.parseLong(match.group(2)) << 30;
                gpus.remove(card);
                gpus.add(new Gpu(match.group(3), card.model() + " MIG " + match.group(1), match.group(3), size, size));
            }
        }
        return gpus;
    }

    /** The GPUs that may be used: those listed, narrowed to an inherited {@code CUDA_VISIBLE_DEVICES} if there is one. */
    public static List<Gpu> visible(List<Gpu> listed, @Nullable String visibleDevices) {
        return visibleDevices == null ? listed : named(Gpu.entries(visibleDevices), listed);
    }

    /** The GPUs with these ids, spelt as given, with whatever the listing knows about them. */
    public static List<Gpu> named(List<String> ids, List<Gpu> listed) {
        return ids.stream()
                .map(id -> listed.stream()
                        .filter(it -> it.isNamed(id))
                        .findFirst()
                        .map(it -> new Gpu(id, it.model(), it.uuid(), it.memory(), it.freeMemory()))
                        .orElse(new Gpu(id, "", "", 0, 0)))
                .toList();
    }
}
