package dev.sortie.server.notebook;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The first line and the headers of an HTTP message. */
final class Head {
    private static final int MAX_BYTES = 64 * 1024;
    private static final Pattern HEADER = Pattern.compile("([\\w!#$%&'*+.^`|~-]+):[ \\t]*([^\\r\\n\\x00]*)");

    /** The method, target and version of a request; or the version, status and reason of a reply. */
    final String[] line;

    private final List<String[]> headers = new ArrayList<>();

    private Head(String[] line) {
        this.line = line;
    }

    static Head read(InputStream in) throws IOException {
        var text = new StringBuilder();
        while (text.length() < 4 || text.indexOf("\r\n\r\n", text.length() - 4) < 0) {
            int next = in.read();
            if (next < 0 || text.length() == MAX_BYTES) {
                throw new EOFException("no whole HTTP message");
            }
            text.append((char) next);
        }
        List<String> lines = List.of(text.toString().split("\r\n"));
        if (lines.isEmpty() || !lines.get(0).matches("[!-~]+ [!-~]+ [ -~]*")) {
            throw new IOException("not HTTP");
        }
        var head = new Head(lines.get(0).split(" ", 3));
        for (String header : lines.subList(1, lines.size())) {
            Matcher parts = HEADER.matcher(header);
            if (!parts.matches()) {
                throw new IOException("not HTTP");
            }
            head.headers.add(new String[] {parts.group(1), parts.group(2).strip()});
        }
        return head;
    }

    /** Empty if it is absent. */
    String get(String name) {
        return headers.stream()
                .filter(it -> it[0].equalsIgnoreCase(name))
                .map(it -> it[1])
                .collect(Collectors.joining("; "));
    }

    /** An empty value removes it. */
    void set(String name, String value) {
        headers.removeIf(it -> it[0].equalsIgnoreCase(name));
        if (!value.isEmpty()) {
            headers.add(new String[] {name, value});
        }
    }

    byte[] bytes() {
        return (String.join(" ", line) + "\r\n"
                        + headers.stream()
                                .map(it -> it[0] + ": " + it[1] + "\r\n")
                                .collect(Collectors.joining()) + "\r\n")
                .getBytes(ISO_8859_1);
    }
}
