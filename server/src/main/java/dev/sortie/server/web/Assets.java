package dev.sortie.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sortie.model.Hash;
import dev.sortie.model.SortieException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The files of the web interface, from the jars. */
public final class Assets {
    private static final Map<String, String> LIBRARIES = Map.of(
            "preact.js", "/META-INF/resources/_static/htm/3.1.1/preact/standalone.module.js",
            "uplot.js", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.iife.min.js",
            "uplot.css", "/META-INF/resources/webjars/uplot/1.6.30/dist/uPlot.min.css");
    private static final Map<String, String> TYPES =
            Map.of("js", "text/javascript", "css", "text/css", "svg", "image/svg+xml", "html", "text/html");
    private static final Map<String, Asset> READ = new ConcurrentHashMap<>();

    /** A file, with what tells its versions apart. */
    public record Asset(String text, String type, Hash hash) {}

    private Assets() {}

    public static Asset get(String name) {
        return READ.computeIfAbsent(name, Assets::read);
    }

    private static Asset read(String name) {
        String type = name.matches("[a-z-]+\\.\\w+") ? TYPES.get(name.substring(name.indexOf('.') + 1)) : null;
        try (InputStream in =
                type == null ? null : Assets.class.getResourceAsStream(LIBRARIES.getOrDefault(name, name))) {
            if (in == null) {
                throw SortieException.notFound("the web interface has no such file");
            }
            byte[] bytes = in.readAllBytes();
            return new Asset(new String(bytes, UTF_8), type + "; charset=utf-8", Hash.of(bytes));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
