package dev.sortie.scheduler.state;

import java.util.BitSet;
import java.util.TreeMap;

/** A sorted set of task numbers that stays small whether they are dense or scattered. */
public final class NumberSet {
    private static final int CHUNK = 1024;
    private final TreeMap<Integer, BitSet> chunks = new TreeMap<>();
    private int size;

    void add(int number) {
        BitSet chunk = chunks.computeIfAbsent(number / CHUNK, it -> new BitSet());
        size += chunk.get(number % CHUNK) ? 0 : 1;
        chunk.set(number % CHUNK);
    }

    boolean contains(int number) {
        BitSet chunk = chunks.get(number / CHUNK);
        return chunk != null && chunk.get(number % CHUNK);
    }

    public boolean remove(int number) {
        BitSet chunk = chunks.get(number / CHUNK);
        if (chunk == null || !chunk.get(number % CHUNK)) {
            return false;
        }
        chunk.clear(number % CHUNK);
        if (chunk.isEmpty()) {
            chunks.remove(number / CHUNK);
        }
        size--;
        return true;
    }

    public int first() {
        var chunk = chunks.firstEntry();
        return chunk.getKey() * CHUNK + chunk.getValue().nextSetBit(0);
    }

    public int countBelow(int number) {
        int count = chunks.headMap(number / CHUNK).values().stream()
                .mapToInt(BitSet::cardinality)
                .sum();
        return count
                + chunks.getOrDefault(number / CHUNK, new BitSet())
                        .get(0, number % CHUNK)
                        .cardinality();
    }

    void clear() {
        chunks.clear();
        size = 0;
    }

    public int size() {
        return size;
    }

    public boolean isEmpty() {
        return size == 0;
    }
}
