package dev.sortie.spec.script;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The variables that a bash script expands and assigns. It follows bash's quoting, so the text of awk or Python in single
 * quotes or in a quoted here-document is no use of a variable. Where it can't follow a script, it says that the script may
 * set anything.
 */
final class ScriptVariables {
    /** What a script may set without naming it. */
    enum Unnamed {
        NOTHING,
        /** Upper-case names, as activating a Python environment does. */
        ENVIRONMENT,
        ANYTHING
    }

    private record HereDocument(String end, boolean expands) {}

    /** Stands in a word for what is known only when the script runs. */
    private static final char EXPANSION = '\0';

    private static final int MAX_DEPTH = 40;
    private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*+");
    private static final Pattern ASSIGNMENT = Pattern.compile("([A-Za-z_]\\w*+)(?:\\[[^]]*+])?\\+?=");
    private static final Pattern ARITHMETIC_ASSIGNMENT = Pattern.compile("\\s*+(?:[-+*/%&|^]?=(?!=)|\\+\\+|--)");
    private static final Pattern FALLBACK = Pattern.compile("(?:\\[[^]]*+])?:?[-=+?]");
    private static final Pattern LONE_OPERAND = Pattern.compile("\"?\\$\\{?\\w++}?\"? ++]");
    private static final Set<String> BEFORE_A_COMMAND =
            Set.of("if", "then", "elif", "else", "while", "until", "do", "!", "{", "time", "command", "builtin");

    /** The names that it expands, in order. */
    final Set<String> used = new LinkedHashSet<>();

    /** Those that it expands whichever branch it takes, and not only to compare them. */
    final Set<String> alwaysUsed = new HashSet<>();

    /** Those that it assigns, or for whose absence it provides, as <code>${x:-1}</code> and {@code [ -n "$x" ]} do. */
    final Set<String> handled = new HashSet<>();

    final Set<String> commands = new HashSet<>();
    Unnamed unnamed = Unnamed.NOTHING;

    /** Whether it says {@code set +u}, which is bash's way to allow unset variables. */
    boolean allowsUnset;

    private final String text;
    private final List<HereDocument> hereDocuments = new ArrayList<>();
    private int at;
    private int depth;
    private int branches;
    private boolean comparing;
    private boolean askingIfEmpty;

    ScriptVariables(String script) {
        text = script;
        commands(EXPANSION);
    }

    /** Reads commands up to and including a closing bracket or backtick. */
    private void commands(char closer) {
        if (!descend()) {
            return;
        }
        var words = new ArrayList<String>();
        int cases = 0;
        boolean outerComparing = comparing;
        while (at < text.length()) {
            char next = text.charAt(at);
            if (next == ' ' || next == '\t' || skip("\\\n")) {
                at += next == '\\' ? 0 : 1;
            } else if (next == '#') {
                at = lineEnd();
            } else if (skip("((")) {
                arithmetic();
            } else if (skip("<<<")) {
                words.add("<");
            } else if (skip("<<")) {
                hereDocumentStart(closer);
            } else if (next == '<' || next == '>') {
                at += text.startsWith("&", at + 1) ? 2 : 1;
                words.add("<");
            } else if (";&|()\n".indexOf(next) >= 0 || next == closer) {
                at++;
                // Inside [[ ]], && and brackets belong to the comparison.
                comparing = outerComparing
                        || (comparing
                                && !words.contains("]]")
                                && !words.contains("]")
                                && !words.contains("test")
                                && !words.contains("case"));
                command(words);
                words.clear();
                if (next == '\n') {
                    hereDocumentBodies();
                } else if (next == '(') {
                    commands(')');
                } else if (next == closer && (cases == 0 || closer != ')')) {
                    break;
                }
            } else {
                boolean outerAsking = askingIfEmpty;
                askingIfEmpty |= comparing && !words.isEmpty() && asksIfEmpty(words.get(words.size() - 1));
                String word = word(closer);
                askingIfEmpty = outerAsking;
                if (words.isEmpty()) {
                    cases += word.equals("case") ? 1 : word.equals("esac") && cases > 0 ? -1 : 0;
                    branches += word.matches("if|case") ? 1 : word.matches("fi|esac") ? -1 : 0;
                    comparing |= word.matches("\\[\\[?|test|case");
                }
                addWord(word, words);
            }
        }
        command(words);
        comparing = outerComparing;
        depth--;
    }

    /** Whether a test asks only if its next word is empty, given the word before that. */
    private boolean asksIfEmpty(String before) {
        return before.matches("-[nz]")
                || (before.matches("\\[\\[?|!")
                        && LONE_OPERAND.matcher(text).region(at, text.length()).lookingAt());
    }

    /** Keywords and assignments before a command are left out, so that the command's name is the first word. */
    private void addWord(String word, List<String> words) {
        Matcher assignment = ASSIGNMENT.matcher(word);
        if (words.isEmpty() && assignment.lookingAt()) {
            handled.add(assignment.group(1));
        } else if (word.equals("{") && words.size() == 2 && words.get(0).equals("function")) {
            words.clear();
        } else if (!words.isEmpty() || !BEFORE_A_COMMAND.contains(word)) {
            words.add(word);
        }
    }

    private void command(List<String> words) {
        // Redirections may stand before a command's name.
        int redirection = words.indexOf("<");
        if (redirection == 0 || (redirection == 1 && words.get(0).matches("\\d+"))) {
            words.subList(0, Math.min(words.size(), redirection + 2)).clear();
        }
        if (words.isEmpty()) {
            return;
        }
        commands.add(words.get(0));
        List<String> arguments = words.subList(1, words.size());
        String first = arguments.isEmpty() ? "" : arguments.get(0);
        switch (words.get(0)) {
            case "for", "select", "coproc" -> handled.add(first);
            case "read", "mapfile", "readarray", "getopts", "wait", "let", "unset" ->
                arguments.stream().takeWhile(it -> !it.equals("<")).forEach(this::assigns);
            case "export", "declare", "local", "typeset", "readonly" -> {
                arguments.forEach(this::assigns);
                maySet(first.matches("-\\w*n\\w*") ? Unnamed.ANYTHING : Unnamed.NOTHING);
            }
            case "printf" ->
                arguments.stream().skip(1).limit(first.equals("-v") ? 1 : 0).forEach(this::assigns);
            case "source", "." ->
                maySet(first.matches("(?s)(.*/)?(activate|conda\\.sh)") ? Unnamed.ENVIRONMENT : Unnamed.ANYTHING);
            case "conda", "mamba", "micromamba" ->
                maySet(first.equals("activate") ? Unnamed.ENVIRONMENT : Unnamed.NOTHING);
            case "eval", "module", "ml", "spack", "alias", "trap" ->
                maySet(words.get(0).equals("trap") && !first.contains("=") ? Unnamed.NOTHING : Unnamed.ANYTHING);
            case "set" -> allowsUnset |= arguments.stream().anyMatch(it -> it.matches("\\+\\w*u\\w*"));
            default -> {}
        }
        // A name can also be given by "exec {name}>file", or asked for by "[[ -v name ]]".
        for (int i = 0; i + 1 < words.size(); i++) {
            if (words.get(i + 1).equals("<") && words.get(i).matches("\\{\\w+}")) {
                handled.add(words.get(i).replaceAll("[{}]", ""));
            } else if (words.get(i).equals("-v") && words.get(0).matches("\\[\\[?|test")) {
                handled.add(words.get(i + 1));
            }
        }
    }

    private void assigns(String word) {
        Matcher name = NAME.matcher(word);
        if (word.split("=", 2)[0].indexOf(EXPANSION) >= 0) {
            maySet(Unnamed.ANYTHING);
        } else if (name.lookingAt()) {
            handled.add(name.group());
        }
    }

    private void maySet(Unnamed more) {
        unnamed = more.compareTo(unnamed) > 0 ? more : unnamed;
    }

    /** Returns the word without its quotes. */
    private String word(char closer) {
        var word = new StringBuilder();
        while (at < text.length() && " \t\n;&|()<>".indexOf(text.charAt(at)) < 0 && text.charAt(at) != closer) {
            part(word);
        }
        return word.toString();
    }

    /** Reads a quoted string, an expansion or one character. */
    private void part(StringBuilder word) {
        if (skip("$'")) {
            while (at < text.length() && !skip("'")) {
                at += text.charAt(at) == '\\' ? 2 : 1;
            }
        } else if (skip("'")) {
            int end = text.indexOf('\'', at);
            word.append(text, at, end < 0 ? text.length() : end);
            at = end < 0 ? text.length() : end + 1;
        } else if (skip("\"")) {
            while (at < text.length() && !skip("\"")) {
                expandablePart(word);
            }
        } else {
            expandablePart(word);
        }
    }

    /** Reads an expansion or one character, where quotes have no meaning. */
    private void expandablePart(StringBuilder word) {
        char next = text.charAt(at++);
        if (next == '\\' && at < text.length()) {
            word.append(text.charAt(at++));
        } else if (next == '`') {
            commands('`');
            word.append(EXPANSION);
        } else if (next == '$') {
            expansion();
            word.append(EXPANSION);
        } else {
            word.append(next);
        }
    }

    /** Reads what follows a dollar sign. */
    private void expansion() {
        if (skip("((")) {
            arithmetic();
        } else if (skip("(")) {
            commands(')');
        } else if (skip("{")) {
            braces();
        } else if (!skip("$")) {
            name().ifPresent(this::use);
        }
    }

    private void braces() {
        if (!descend()) {
            return;
        }
        skip("#");
        Optional<String> name = name();
        boolean fallback = FALLBACK.matcher(text).region(at, text.length()).lookingAt();
        name.ifPresent(fallback ? handled::add : this::use);
        branches++;
        for (var rest = new StringBuilder(); at < text.length() && !skip("}"); ) {
            if (text.charAt(at) == '\'' && text.indexOf('\'', at + 1) < 0) {
                at++;
            } else {
                part(rest);
            }
        }
        branches--;
        depth--;
    }

    /** In arithmetic a name needs no dollar sign, and an unset one counts as 0. A subscript may be a plain key. */
    private void arithmetic() {
        if (!descend()) {
            return;
        }
        var rest = new StringBuilder();
        for (int open = 2; open > 0 && at < text.length(); ) {
            char before = text.charAt(at - 1);
            boolean counted = text.startsWith("++", at - 2) || text.startsWith("--", at - 2);
            Optional<String> name =
                    Character.isLetterOrDigit(before) || before == '#' || before == '[' ? Optional.empty() : name();
            if (name.isEmpty()) {
                open += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
                expandablePart(rest);
            } else if (counted
                    || ARITHMETIC_ASSIGNMENT
                            .matcher(text)
                            .region(at, text.length())
                            .lookingAt()) {
                handled.add(name.get());
            } else {
                use(name.get());
            }
        }
        depth--;
    }

    private void hereDocumentStart(char closer) {
        skip("-");
        while (text.startsWith(" ", at)) {
            at++;
        }
        int start = at;
        String end = word(closer);
        hereDocuments.add(new HereDocument(
                end, text.substring(start, Math.min(at, text.length())).equals(end)));
    }

    private void hereDocumentBodies() {
        List<HereDocument> pending = List.copyOf(hereDocuments);
        hereDocuments.clear();
        for (HereDocument document : pending) {
            while (at < text.length() && !text.substring(at, lineEnd()).strip().equals(document.end())) {
                var line = new StringBuilder();
                while (document.expands() && at < text.length() && text.charAt(at) != '\n') {
                    expandablePart(line);
                }
                at = lineEnd() + 1;
            }
            at = lineEnd() + 1;
        }
    }

    private void use(String name) {
        (askingIfEmpty ? handled : used).add(name);
        if (branches == 0 && !comparing) {
            alwaysUsed.add(name);
        }
    }

    private Optional<String> name() {
        Matcher name = NAME.matcher(text).region(at, text.length());
        if (!name.lookingAt()) {
            return Optional.empty();
        }
        at = name.end();
        return Optional.of(name.group());
    }

    /** Gives up on a script that nests too deeply for the stack. */
    private boolean descend() {
        if (depth == MAX_DEPTH) {
            maySet(Unnamed.ANYTHING);
            at = text.length();
            return false;
        }
        depth++;
        return true;
    }

    private boolean skip(String expected) {
        boolean found = text.startsWith(expected, at);
        at += found ? expected.length() : 0;
        return found;
    }

    private int lineEnd() {
        int end = text.indexOf('\n', at);
        return end < 0 ? text.length() : end;
    }
}
