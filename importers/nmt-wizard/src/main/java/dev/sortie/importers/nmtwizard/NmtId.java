package dev.sortie.importers.nmtwizard;

import static java.util.Objects.requireNonNullElse;

import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A task's id: {@code TRAINER_XXYY_NAME_NN_HEX[-PARENT][_TYPE]}. */
record NmtId(String trainer, String languages, String name, int round, String hex, String type) {
    private static final int LONGEST = 47;
    private static final int LONGEST_NAME = 23;
    private static final Pattern FORM =
            Pattern.compile("([^_]*)_([^_]*)_([^_]+)_(?:(\\d{2,4})_)?([0-9a-f]+)(?:-[0-9a-f]+)?(?:_(\\w+))?");
    private static final List<String> COLOURS =
            List.of("Amber", "Blue", "Coral", "Green", "Indigo", "Olive", "Red", "Silver", "Teal", "Violet");
    private static final List<String> ANIMALS =
            List.of("Bison", "Crane", "Fox", "Heron", "Lynx", "Otter", "Panda", "Seal", "Tiger", "Wren");

    /** Nothing for a model that is named in another way. */
    static Optional<NmtId> parse(String text) {
        Matcher it = FORM.matcher(text);
        return it.matches()
                ? Optional.of(new NmtId(
                        it.group(1),
                        it.group(2),
                        it.group(3),
                        Integer.parseInt(requireNonNullElse(it.group(4), "0")),
                        it.group(5),
                        requireNonNullElse(it.group(6), "train")))
                : Optional.empty();
    }

    static String name(@Nullable String given, Optional<NmtId> parent, Random random) {
        String name = requireNonNullElse(given, "").replaceAll("[^A-Za-z0-9.]", "");
        return !name.isEmpty()
                ? name.substring(0, Math.min(LONGEST_NAME, name.length()))
                : parent.map(NmtId::name)
                        .orElseGet(() -> COLOURS.get(random.nextInt(COLOURS.size()))
                                + ANIMALS.get(random.nextInt(ANIMALS.size())));
    }

    /** A round begins with its preprocessing, or without that with its training. */
    static String next(
            String trainer, String languages, String name, String type, Optional<NmtId> parent, Random random) {
        boolean begins = type.equals("preprocess")
                || (type.equals("train")
                        && parent.filter(it -> it.type().equals("preprocess")).isEmpty());
        int round = type.equals("vocab")
                ? 0
                : parent.map(it -> it.round() + (begins ? 1 : 0)).orElse(1);
        String start = String.format(Locale.ROOT, "%s_%s_%s_%02d_", trainer, languages, name, round);
        String end = parent.map(it ->
                        "-" + it.hex().substring(0, Math.min(5, it.hex().length())))
                .orElse("");
        byte[] bytes = new byte[16];
        random.nextBytes(bytes);
        // A long name must not leave too little to tell tasks apart.
        int digits = Math.max(5, Math.min(32, LONGEST - start.length() - end.length()));
        return start
                + HexFormat.of().formatHex(bytes).substring(0, digits)
                + end
                + (type.equals("train") ? "" : "_" + type);
    }
}
