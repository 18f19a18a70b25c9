package methodgen;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.*;

/**
 * Varies numbers, characters and strings. It makes no NaN, no infinity and no letter outside ASCII that the code or the
 * tests lack, because two right bodies may treat those differently.
 */
final class ScalarNeighbours {
    private static final String USUAL_CHARACTERS = " \n\t\r-_.,:=/\"'\\0019azAZxX";
    private static final int LONGEST_TEXT = 400;
    /** No extreme is near the size of the heap, where an array would fit in one run and not in the next. */
    private static final List<Integer> SHIFTS = Arrays.asList(0, 0, 0, 0, 1, 1, 11, 15);

    /** Outside a sandbox, a text that we made up might name a file or a host. */
    final boolean variesText;
    /** The ends of a type's range come last, since they can take a body very long. */
    boolean triesExtremes;
    /** The call that is being varied lends its numbers and lengths. */
    List<Input> call;
    private final Random random;
    private final List<BigDecimal> constants = new ArrayList<>(Arrays.asList(BigDecimal.ZERO, BigDecimal.ONE));
    private final List<BigDecimal> further = new ArrayList<>(constants);
    private final List<String> words = new ArrayList<>(Arrays.asList("", "a"));
    private final List<String> texts = new ArrayList<>(words);

    ScalarNeighbours(Map<String, Object> request, Random random) {
        this.random = random;
        variesText = Json.get(request, "varies_text");
        Json.<List<String>>get(request, "constants").forEach(marked -> note(marked, constants, words));
        Json.<List<String>>get(request, "further_constants").forEach(marked -> note(marked, further, texts));
    }

    private static void note(String marked, List<BigDecimal> numbers, List<String> strings) {
        if (marked.startsWith("'") && marked.length() <= 20) {
            strings.add(marked.substring(1));
        } else if (marked.matches("#-?\\d.*") && Math.abs(Double.parseDouble(marked.substring(1))) < 1e19) {
            numbers.add(new BigDecimal(marked.substring(1)));
        }
    }

    void learn(Object recorded) {
        if (recorded instanceof String && ((String) recorded).length() < LONGEST_TEXT) {
            texts.add((String) recorded);
        }
    }

    private BigDecimal near(BigDecimal otherwise) {
        double[] numbers = call.stream().mapToDouble(Input::magnitude).filter(Double::isFinite).toArray();
        return numbers.length == 0 ? otherwise : BigDecimal.valueOf(numbers[random.nextInt(numbers.length)]);
    }

    Object anyOf(Class<?> type) {
        if (type.isEnum()) {
            return any(Arrays.asList(type.getEnumConstants()));
        }
        Object start = type == String.class ? any(texts) : type == Boolean.class ? (Object) random.nextBoolean()
                : type == Character.class ? (Object) 'a' : as(type, any(constants));
        return random.nextBoolean() ? start : varied(start);
    }

    Object varied(Object old) {
        if (old instanceof Boolean || old instanceof Enum) {
            return old instanceof Boolean ? !(Boolean) old : anyOf(((Enum<?>) old).getDeclaringClass());
        } else if (old instanceof Number) {
            return number((Number) old);
        } else if (old instanceof Temporal || old instanceof Duration) {
            return time(old);
        }
        return !variesText ? old : old instanceof String ? text((String) old) : (Object) character(old.toString());
    }

    private Object time(Object old) {
        ChronoUnit unit = old instanceof LocalDate ? ChronoUnit.DAYS
                : any(Arrays.asList(ChronoUnit.SECONDS, ChronoUnit.MINUTES, ChronoUnit.HOURS));
        int steps = random.nextBoolean() ? random.nextInt(15) - 7 : random.nextInt(800) - 400;
        if (old instanceof Duration) {
            Duration moved = ((Duration) old).plus(steps, unit);
            return moved.isNegative() == ((Duration) old).isNegative() ? moved : Duration.ZERO;
        }
        try {
            return ((Temporal) old).plus(steps, unit);
        } catch (java.time.DateTimeException atTheEndOfTime) {
            return old;
        }
    }

    private Object number(Number old) {
        Class<?> type = old.getClass();
        boolean hasFractions = Scalars.isFloating(old) || old instanceof BigDecimal;
        BigDecimal value = Double.isFinite(old.doubleValue()) ? new BigDecimal(old.toString()) : BigDecimal.ZERO;
        BigDecimal step = BigDecimal.valueOf(random.nextInt(3) - 1, hasFractions ? random.nextInt(3) : 0);
        if (triesExtremes && !hasFractions && random.nextBoolean()) {
            long most = old instanceof Long && random.nextBoolean() ? Long.MAX_VALUE : Integer.MAX_VALUE;
            return as(type, BigDecimal.valueOf((most >> any(SHIFTS)) * (random.nextInt(3) == 0 ? -1 : 1)));
        }
        switch (random.nextInt(11)) {
            case 0:
            case 1:
                return as(type, value.add(step.signum() == 0 ? BigDecimal.ONE : step));
            case 2:
                return as(type, value.multiply(any(Arrays.asList(BigDecimal.ONE.negate(), BigDecimal.valueOf(2),
                        BigDecimal.valueOf(0.5)))));
            case 3:
            case 4:
                return as(type, modest(any(constants)).add(step));
            case 5:
                return as(type, modest(any(further)).add(step));
            case 6:
                return as(type, near(value).add(step));
            case 7:
                return as(type, modest(any(constants)).multiply(BigDecimal.valueOf(random.nextInt(7) - 2)).add(step));
            case 8:
                return as(type, BigDecimal.valueOf(random.nextInt(16) - 3));
            default:
                long digits = Math.round(random.nextGaussian() * Math.pow(10, 1 + random.nextInt(3))) + 5;
                return as(type, BigDecimal.valueOf(digits, hasFractions ? random.nextInt(4) : 0));
        }
    }

    private BigDecimal modest(BigDecimal constant) {
        return triesExtremes || Math.abs(constant.doubleValue()) < 1e7 ? constant : BigDecimal.ZERO;
    }

    private static Object as(Class<?> type, BigDecimal exact) {
        BigDecimal value = exact.round(new java.math.MathContext(30));
        return type == Integer.class ? (Object) value.intValue() : type == Long.class ? (Object) value.longValue()
                : type == Double.class ? (Object) value.doubleValue() : type == Float.class ? (Object) value.floatValue()
                : type == Short.class ? (Object) value.shortValue() : type == Byte.class ? (Object) value.byteValue()
                : type == BigInteger.class ? value.toBigInteger() : value;
    }

    private char character(String around) {
        int choice = random.nextInt(6);
        String source = choice == 0 ? around : choice == 1 ? any(words) : choice == 2 ? any(texts) : USUAL_CHARACTERS;
        char one = source.isEmpty() ? 'a' : source.charAt(random.nextInt(source.length()));
        int code = choice < 4 ? one : any(choice == 4 ? constants : further)
                .intValue() + (random.nextInt(4) == 0 ? random.nextInt(3) - 1 : 0);
        return code >= ' ' && code <= '~' || "\n\r\t".indexOf(code) >= 0 ? (char) code : Character.isSurrogate(one) ? 'a' : one;
    }

    private String text(String old) {
        int at = old.offsetByCodePoints(0, random.nextInt(4) == 0 ? 0 : random.nextInt(old.codePointCount(0, old.length()) + 1));
        String head = old.substring(0, at);
        String tail = old.substring(at);
        String rest = tail.isEmpty() ? "" : tail.substring(tail.offsetByCodePoints(0, 1));
        switch (random.nextInt(old.length() < LONGEST_TEXT ? 14 : 6)) {
            case 0:
                return head;
            case 1:
                return tail;
            case 2:
                return head + rest;
            case 3:
                return head + character(old) + rest;
            case 4:
                return random.nextBoolean() ? any(words) : random.nextBoolean() ? any(texts) : "" + character(old);
            case 5:
                return any(Arrays.asList(old.toUpperCase(Locale.ROOT), old.toLowerCase(Locale.ROOT),
                        new StringBuilder(old).reverse().toString()));
            case 6:
            case 7:
                return head + character(old) + tail;
            case 8:
                return old + character(old);
            case 9:
                return head + any(words) + tail;
            case 10:
                return old + any(random.nextBoolean() ? words : texts);
            case 11:
                return old + head;
            case 12:
                String both = "" + character(old);
                return both + old + both;
            default:
                int length = any(constants).intValue() + random.nextInt(3) - 1;
                return String.join("", Collections.nCopies(length > 0 && length < LONGEST_TEXT ? length
                        : 0, "" + character(old)));
        }
    }

    private <T> T any(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }
}
