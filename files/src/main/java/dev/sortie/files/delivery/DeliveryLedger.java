package dev.sortie.files.delivery;

import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** What is on record of one run's deliveries. */
public interface DeliveryLedger {
    /** For someone else's run, of which the caller may record nothing. Nothing is replaced then. */
    DeliveryLedger NONE = new DeliveryLedger() {
        @Override
        public Map<String, DeliveredFile.Author> authors(List<DeliveredFile> files) {
            return Map.of();
        }

        @Override
        public boolean keep(List<ReplacedFile> files) {
            return false;
        }

        @Override
        public void record(List<DeliveredFile> files) {}
    };

    /** By path, who delivered those of these files that are still as a delivery left them. */
    Map<String, DeliveredFile.Author> authors(List<DeliveredFile> files);

    /** Stores files that are about to be replaced, for as long as the run. False if that is not the caller's to do. */
    boolean keep(List<ReplacedFile> files) throws IOException;

    void record(List<DeliveredFile> files);
}
