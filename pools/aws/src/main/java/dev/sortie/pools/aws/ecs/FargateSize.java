package dev.sortie.pools.aws.ecs;

import java.util.List;

/** One of the sizes that Fargate offers. */
record FargateSize(int cpus, int gigabytes) {
    private record Range(int cpus, int least, int most, int step) {}

    private static final List<Range> RANGES = List.of(
            new Range(1, 2, 8, 1),
            new Range(2, 4, 16, 1),
            new Range(4, 8, 30, 1),
            new Range(8, 16, 60, 4),
            new Range(16, 32, 120, 8));

    /** The smallest that holds this much. For more than any holds it is that amount, which ECS then judges. */
    static FargateSize holding(int cpuUnits, int mebibytes) {
        int cpus = (cpuUnits + 1023) / 1024;
        int gigabytes = (mebibytes + 1023) / 1024;
        return RANGES.stream()
                .filter(it -> it.cpus() >= cpus && it.most() >= gigabytes)
                .findFirst()
                .map(it -> new FargateSize(
                        it.cpus(), Math.max(it.least(), (gigabytes + it.step() - 1) / it.step() * it.step())))
                .orElse(new FargateSize(cpus, gigabytes));
    }
}
