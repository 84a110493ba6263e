package dev.sortie.model;

import java.util.List;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.TreeMap;
import java.util.function.Function;

/** Finds what the jars on the class path, Sortie's own and those in a home's {@code plugins}, provide for an interface. */
public final class Plugins {
    private static final ClassValue<List<?>> FOUND = new ClassValue<>() {
        @Override
        protected List<?> computeValue(Class<?> seam) {
            try {
                return ServiceLoader.load(seam, seam.getClassLoader()).stream()
                        .map(ServiceLoader.Provider::get)
                        .toList();
            } catch (ServiceConfigurationError | LinkageError e) {
                throw SortieException.badInput(
                        "a plug-in can't be loaded (" + e.getMessage()
                                + "); build it for this version of Sortie, or remove its jar from the folder 'plugins' in SORTIE_HOME");
            }
        }
    };

    private Plugins() {}

    /** One instance of each provider, in the order of the class path. The first call opens every jar. */
    public static <T> List<T> all(Class<T> seam) {
        return FOUND.get(seam).stream().map(seam::cast).toList();
    }

    /** The same by the names that users know them under. Refuses a name that two claim. */
    public static <T> Map<String, T> byName(Class<T> seam, Function<T, List<String>> names) {
        var named = new TreeMap<String, T>();
        for (T plugin : all(seam)) {
            for (String name : names.apply(plugin)) {
                T other = named.put(name, plugin);
                if (other != null) {
                    throw SortieException.badInput("both " + other.getClass().getName() + " and "
                            + plugin.getClass().getName() + " provide '" + name
                            + "'; remove one from the folder 'plugins' in SORTIE_HOME");
                }
            }
        }
        return named;
    }
}
