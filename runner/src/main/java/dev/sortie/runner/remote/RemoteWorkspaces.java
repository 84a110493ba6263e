package dev.sortie.runner.remote;

import dev.sortie.model.AttemptId;
import dev.sortie.model.Quantities;
import dev.sortie.model.state.Phase;
import dev.sortie.pool.Activities;
import dev.sortie.pool.Launch;
import dev.sortie.runner.Workspaces;
import dev.sortie.runner.shell.ShellScript;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/** Workspaces on a node that does not see the server's files. Everything is done for many attempts at once. */
public final class RemoteWorkspaces implements Workspaces {
    private static final long SHOWN_FROM_BYTES = 8 << 20;

    private final NodeFolder site;
    private final LongSupplier cacheLimit;
    private final Activities activities;
    private final boolean loginNode;
    private final boolean packingLists;

    /** On a {@code loginNode} other machines run the tasks, and a released attempt's log is emptied rather than removed. */
    public RemoteWorkspaces(NodeFolder site, LongSupplier cacheLimit, Activities activities, boolean loginNode) {
        this(site, cacheLimit, activities, loginNode, false);
    }

    /** With {@code packingLists}, each attempt has a script in {@code packing/} until its release, for a {@link SavedArchive}. */
    public RemoteWorkspaces(
            NodeFolder site, LongSupplier cacheLimit, Activities activities, boolean loginNode, boolean packingLists) {
        this.packingLists = packingLists;
        this.loginNode = loginNode;
        this.site = site;
        this.cacheLimit = cacheLimit;
        this.activities = activities;
    }

    /** A script that removes the workspaces of a run that has no attempts. It prints an empty line for each, or why it could not. */
    public static String removeLeftovers(String run, boolean keepResumable) {
        return releaseFunctions().call("remove_run", run, keepResumable).text();
    }

    @Override
    public boolean remote() {
        return true;
    }

    @Override
    public Place place(Launch launch) {
        return new Place(
                site.path(NodeFolder.folder(launch)),
                site.path(NodeFolder.log(launch)),
                site.path(NodeFolder.metrics(launch)));
    }

    @Override
    public void prepareClaims(List<Launch> launches) throws IOException {
        site.run(new ShellScript()
                .call(
                        "mkdir",
                        "-p",
                        "logs",
                        launches.stream().map(NodeFolder::logFolder).distinct().toList()));
    }

    @Override
    public Map<AttemptId, String> stage(List<Launch> launches, Predicate<Launch> wanted) throws IOException {
        synchronized (site.cache()) {
            return stage(launches, wanted, site.cache());
        }
    }

    private Map<AttemptId, String> stage(List<Launch> launches, Predicate<Launch> wanted, CacheFolder cache)
            throws IOException {
        NodeCache known = cache.take();
        var upload = new WorkspaceUpload(site, known, wanted);
        launches.forEach(upload::add);
        long total = upload.bytes();
        var sent = new AtomicLong();
        Map<AttemptId, String> failures;
        try (Activities.Shown shown = activities.show(
                launches.get(0).id().run(),
                () -> total < SHOWN_FROM_BYTES
                        ? ""
                        : "sending files: " + Quantities.formatBytes(sent.get()) + " of "
                                + Quantities.formatBytes(total))) {
            failures = upload.send(sent::addAndGet);
        }
        cache.remove(known.shrinkTo(cacheLimit.getAsLong(), NodeCache.MAX_FILES));
        if (sent.get() == total) {
            cache.giveBack(known);
        }
        if (packingLists) {
            ShellScript lists =
                    ShellScript.of(WorkspaceUpload.class, "stage.sh").call("make_folders", "packing");
            launches.forEach(it -> lists.call("save_text", packingList(it), ResultDownload.packingList(it)));
            site.run(lists);
        }
        return failures;
    }

    @Override
    public void follow(List<Launch> running) throws IOException {
        for (int looks = 0; looks < 16 && LiveLogs.follow(site, running); ) {
            looks++;
        }
    }

    @Override
    public Map<AttemptId, Collected> collect(List<Launch> launches, Function<Launch, Wanted> wanted)
            throws IOException {
        return ResultDownload.of(site, launches, it -> wanted.apply(it) != Wanted.LOG, loginNode);
    }

    @Override
    public void release(List<Released> attempts) throws IOException {
        ShellScript script = releaseFunctions();
        var gone = new LinkedHashSet<String>();
        var claims = new ArrayList<String>();
        var outdated = new ArrayList<String>();
        for (Released it : attempts) {
            Launch launch = it.launch();
            String kept =
                    "work/" + launch.id().run() + "/failed/" + launch.task().id();
            gone.addAll(packingLists ? List.of(packingList(launch)) : List.of());
            gone.add(NodeFolder.ownFolder(launch));
            gone.addAll(launch.metrics().toFile().exists() ? List.of(NodeFolder.metrics(launch)) : List.of());
            // A withdrawn attempt's order may still be queued, so its log stays as the claim until no slot is left.
            (loginNode || it.end() == Phase.WITHDRAWN ? claims : gone).add(NodeFolder.log(launch));
            if (it.end() == Phase.SUCCEEDED) {
                gone.add(NodeFolder.folder(launch));
                outdated.add(kept);
            }
            if (it.end() == Phase.FAILED) {
                script.call("keep_failed", NodeFolder.ownFolder(launch), kept, FAILED_KEPT);
            }
        }
        site.run(script.call("remove_kept", outdated).call("empty_logs", claims).call("remove", gone));
    }

    private static String packingList(Launch launch) {
        return "packing/" + launch.id();
    }

    @Override
    public void tidy() throws IOException {
        site.run(releaseFunctions().call("tidy"));
        site.shells().close();
    }

    private static ShellScript releaseFunctions() {
        return NodeFolder.removeFunction().include(RemoteWorkspaces.class, "release.sh");
    }
}
