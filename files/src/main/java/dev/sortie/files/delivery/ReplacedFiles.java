package dev.sortie.files.delivery;

import dev.sortie.files.Disk;
import dev.sortie.files.Umask;
import dev.sortie.model.Tree;
import dev.sortie.model.api.DeliveredFile;
import dev.sortie.model.api.ReplacedFile;
import dev.sortie.model.api.RunView;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Brings back what a run's delivery has replaced. */
public final class ReplacedFiles {
    private final RunView run;
    private final StoredFiles stored;
    private final DeliveryLedger ledger;

    public ReplacedFiles(RunView run, StoredFiles stored, DeliveryLedger ledger) {
        this.run = run;
        this.stored = stored;
        this.ledger = ledger;
    }

    /** Each file takes the place of the run's own output. Returns those that had to go beside something newer. */
    public List<Path> inPlace(List<ReplacedFile> files) throws IOException {
        return write(files, it -> it);
    }

    /** Paths start from the experiment's folder or, for files outside it, from the root. */
    public List<Path> into(Path folder, List<ReplacedFile> files) throws IOException {
        Path experiment = Path.of(run.folder());
        return write(
                files, it -> folder.resolve((it.startsWith(experiment) ? experiment : it.getRoot()).relativize(it)));
    }

    private List<Path> write(List<ReplacedFile> files, UnaryOperator<Path> destination) throws IOException {
        // The files are the user's again, so they are not recorded as delivered, and nothing but the run's outputs
        // gives way. They get the permissions that they had, whatever the umask.
        var unrecorded = new DeliveryLedger() {
            @Override
            public Map<String, DeliveredFile.Author> authors(List<DeliveredFile> asked) {
                return ledger.authors(asked);
            }

            @Override
            public boolean keep(List<ReplacedFile> others) {
                return false;
            }

            @Override
            public void record(List<DeliveredFile> written) {}
        };
        var delivery = new Delivery(run.id(), Instant.EPOCH, stored, unrecorded, Umask.UNSTATED);
        var targets = new ArrayList<Delivery.Target>();
        for (ReplacedFile file : files) {
            Path path = destination.apply(Path.of(file.path()).normalize());
            targets.add(Delivery.Target.within(
                    Disk.parent(path),
                    new Tree(List.of(new Tree.Entry(
                            String.valueOf(path.getFileName()), file.hash(), file.size(), file.mode(), file.link())))));
        }
        delivery.deliverAll(targets);
        Set<Path> beside = Set.copyOf(delivery.beside());
        for (ReplacedFile file : files) {
            Path path = destination.apply(Path.of(file.path()).normalize());
            if (file.hash() != null
                    && Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
                    && !beside.contains(delivery.besideOf(path))) {
                Files.setLastModifiedTime(path, FileTime.from(file.modified()));
            }
        }
        return delivery.beside();
    }
}
