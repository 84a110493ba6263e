package dev.sortie.spec.params;

import dev.sortie.model.SortieException;
import dev.sortie.model.Value;
import java.math.BigDecimal;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * {@code FIRST..LAST} or {@code FIRST..LAST..STEP}, which includes its last number if a step lands on it. Decimals are
 * counted exactly, so no value is 0.30000000000000004.
 *
 * @param whole whether it is written with integers only
 * @param width the digits to which integers are padded with zeros
 */
public record NumberRange(BigDecimal first, BigDecimal step, long count, boolean whole, int width) {
    private static final String NUMBER = "(-?\\d{1,15}(?:\\.\\d{1,20})?(?:[eE][-+]?\\d{1,2})?)";
    private static final Pattern FORM = Pattern.compile(NUMBER + "\\.\\." + NUMBER + "(?:\\.\\." + NUMBER + ")?");

    /** Whether text is written as a range. One of decimals needs a step. */
    public static boolean matches(String text) {
        Matcher form = FORM.matcher(text);
        return form.matches() && (form.group(3) != null || isWhole(text));
    }

    /** Reads text that {@link #matches}, and refuses a range that can't be what was meant. */
    static NumberRange parse(String text) {
        String[] parts = text.split("\\.\\.");
        var first = new BigDecimal(parts[0]);
        BigDecimal span = new BigDecimal(parts[1]).subtract(first);
        BigDecimal step = parts.length > 2 ? new BigDecimal(parts[2]) : BigDecimal.ONE;
        if (step.signum() == 0) {
            throw SortieException.badInput("the range " + text + " has a step of 0; write FIRST..LAST..STEP");
        }
        if (span.signum() * step.signum() < 0) {
            throw SortieException.badInput("the range " + text
                    + " is empty; put the smaller number first, or count down with a negative step, as in 9..1..-2");
        }
        BigDecimal steps = span.divideToIntegralValue(step);
        if (parts.length > 2 && steps.signum() == 0) {
            throw SortieException.badInput("the range " + text
                    + " has only one value; its step comes last, as in 1..9..2 for 1, 3, 5, 7 and 9");
        }
        boolean whole = isWhole(text);
        int width = Stream.of(parts[0], step.signum() < 0 ? parts[1] : "")
                .filter(it -> whole && it.matches("0\\d+"))
                .mapToInt(String::length)
                .max()
                .orElse(0);
        long count = steps.min(BigDecimal.valueOf(Long.MAX_VALUE - 1)).longValueExact() + 1;
        return new NumberRange(first, step, count, whole, width);
    }

    private static boolean isWhole(String text) {
        return text.replace("..", "").matches("[-\\d]+");
    }

    /** Whether its first number and its count are enough to tell every value. */
    boolean consecutive() {
        return whole && width == 0 && step.compareTo(BigDecimal.ONE) == 0;
    }

    /** Decimals are spelt as Python prints them: 0.5 and 1.0. */
    Value value(long index) {
        BigDecimal number = first.add(step.multiply(BigDecimal.valueOf(index))).stripTrailingZeros();
        String digits = number.setScale(Math.max(number.scale(), whole ? 0 : 1)).toPlainString();
        return Value.unquoted("0".repeat(number.signum() < 0 ? 0 : Math.max(0, width - digits.length())) + digits);
    }
}
