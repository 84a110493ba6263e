package dev.sortie.cli.show;

import static java.util.Objects.requireNonNull;

import dev.sortie.client.TransferListener;
import dev.sortie.client.TransferListener.Transfer;
import java.util.HashSet;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Shows how far the command's hashing, uploads and downloads have got. Transfers that overlap are added up. */
public final class TransferProgress implements TransferListener {
    private final Terminal terminal;
    private final LongSupplier nanos;
    private final Set<Transfer> open = new HashSet<>();
    private @Nullable ProgressLine line;
    private long bytes;
    private long total;

    public TransferProgress(Terminal terminal) {
        this(terminal, System::nanoTime);
    }

    TransferProgress(Terminal terminal, LongSupplier nanos) {
        this.terminal = terminal;
        this.nanos = nanos;
    }

    @Override
    public synchronized Transfer begin(Kind kind, long size) {
        if (open.isEmpty()) {
            String label = switch (kind) {
                case HASHING -> "Reading files";
                case UPLOADING -> "Uploading";
                case DOWNLOADING -> "Downloading";
            };
            line = new ProgressLine(label, terminal, nanos, false);
            bytes = 0;
            total = 0;
        }
        total += size;
        var transfer = new Transfer() {
            @Override
            public void advance(long more) {
                add(more);
            }

            @Override
            public void close() {
                end(this);
            }
        };
        open.add(transfer);
        return transfer;
    }

    private synchronized void add(long more) {
        bytes += more;
        requireNonNull(line).show(bytes, total);
    }

    private synchronized void end(Transfer transfer) {
        if (open.remove(transfer) && open.isEmpty()) {
            requireNonNull(line).erase();
        }
    }
}
