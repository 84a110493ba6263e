package dev.sortie.store.database;

import static java.util.Objects.requireNonNull;

import dev.sortie.model.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.List;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Rows that are read a page at a time, the next while this one is used. */
public final class PagedRows<T> implements Iterator<List<T>> {
    public interface Source<T> {
        /** The page that follows a row, or the first one. */
        List<T> after(@Nullable T last);
    }

    private final int size;
    private final Source<T> source;
    private @Nullable Future<List<T>> next;

    private PagedRows(int size, Source<T> source) {
        this.size = size;
        this.source = source;
        next = CompletableFuture.completedFuture(source.after(null));
    }

    public static <T> Stream<T> of(int size, Source<T> source) {
        return StreamSupport.stream(
                        Spliterators.spliteratorUnknownSize(new PagedRows<>(size, source), Spliterator.ORDERED), false)
                .flatMap(List::stream);
    }

    @Override
    public boolean hasNext() {
        return next != null;
    }

    @Override
    public List<T> next() {
        try {
            List<T> page = Threads.result(requireNonNull(next));
            next = page.size() < size ? null : Threads.inBackground(() -> source.after(page.get(size - 1)));
            return page;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
