package dev.sortie.importers.dpdispatcher;

import dev.sortie.files.Disk;
import dev.sortie.files.Walker;
import dev.sortie.model.Glob;
import dev.sortie.model.SortieException;
import dev.sortie.model.Tree;
import dev.sortie.spec.yaml.Yaml;
import dev.sortie.spec.yaml.YamlConverter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Turns forward and backward files into the inputs and outputs of a workspace that stands for {@code work_base}. */
record DpTaskFiles(Path base, boolean remote) {
    /** The path from {@code work_base} on; empty for that folder itself. */
    String inside(String folder, Yaml written) {
        String text = written.asText("a path");
        Path path = base.resolve(folder).resolve(text).normalize();
        if (!path.startsWith(base)) {
            throw written.where()
                    .error("'" + text + "' leads outside " + base + "; choose a 'work_base' that holds it");
        }
        return base.relativize(path).toString();
    }

    Map<String, Yaml> inputs(String folder, List<Yaml> patterns) {
        var inputs = new LinkedHashMap<String, Yaml>();
        for (Yaml pattern : patterns) {
            List<String> found = matches(glob(folder, pattern));
            if (found.isEmpty()) {
                throw pattern.where()
                        .error("nothing in " + base.resolve(folder) + " matches '" + pattern.asText("a path") + "'");
            }
            found.forEach(path -> inputs.put(plain(path), new Yaml.Scalar("./" + plain(path), false, pattern.where())));
        }
        return inputs;
    }

    /** What patterns match. Tasks that run in place are given no files, so there a pattern need not match. */
    List<Path> existing(String folder, List<Yaml> patterns) {
        return patterns.stream()
                .filter(it -> base.resolve(folder)
                        .resolve(it.asText("a path"))
                        .normalize()
                        .startsWith(base))
                .flatMap(it -> matches(glob(folder, it)).stream())
                .sorted()
                .map(base::resolve)
                .toList();
    }

    /** A pattern may match nothing. Over SSH its star also crosses folders. */
    List<Object> outputs(String folder, List<Yaml> patterns, boolean optional) {
        var outputs = new ArrayList<Object>();
        for (Yaml pattern : patterns) {
            String glob = glob(folder, pattern);
            boolean wild = new Glob(glob).literal().isEmpty();
            String path = wild && remote ? glob.replaceFirst("(^|/)(\\*[^/]*)$", "$1**/$2") : glob;
            outputs.add(
                    YamlConverter.mapping(Map.of("path", plain(path), "optional", optional || wild), pattern.where()));
        }
        return outputs;
    }

    /** Only what the pattern itself adds can be a wildcard. */
    private String glob(String folder, Yaml pattern) {
        String path = inside(folder, pattern);
        if (path.isEmpty() || path.equals(folder)) {
            return Tree.join(Glob.escape(path), "*");
        }
        return !folder.isEmpty() && path.startsWith(folder + "/")
                ? Glob.escape(folder) + path.substring(folder.length())
                : path;
    }

    private List<String> matches(String glob) {
        boolean hidden = glob.matches("(?s)(.*/)?\\.[^/]*");
        try {
            return Walker.match(
                            base,
                            new Glob(glob),
                            false,
                            it -> hidden
                                    || !it.path().matches("(?s)(.*/)?\\.[^/]*")
                                    || new Glob(glob).leadsInto(it.path()))
                    .stream()
                    .map(Walker.Found::path)
                    .toList();
        } catch (IOException e) {
            throw SortieException.badInput(Disk.describe(e, base));
        }
    }

    private static String plain(String text) {
        return text.replace("${", "$${");
    }
}
