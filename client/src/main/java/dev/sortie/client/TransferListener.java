package dev.sortie.client;

import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Is told how the client's work on files goes. Transfers may overlap, each on a thread of its own. */
public interface TransferListener {
    TransferListener NONE = (kind, bytes) -> new Transfer() {
        @Override
        public void advance(long more) {}

        @Override
        public void close() {}
    };

    enum Kind {
        HASHING,
        UPLOADING,
        DOWNLOADING
    }

    /** It is closed when it has ended, whole or not. */
    interface Transfer extends AutoCloseable {
        void advance(long bytes);

        @Override
        void close();

        /** A stream that counts what is written to it. */
        default OutputStream counting(OutputStream to) {
            return new FilterOutputStream(to) {
                @Override
                public void write(byte[] bytes, int from, int count) throws IOException {
                    out.write(bytes, from, count);
                    advance(count);
                }
            };
        }
    }

    /** Starts a transfer of so many bytes. */
    Transfer begin(Kind kind, long bytes);
}
