package methodgen;

import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.*;
import java.util.Arrays;
import java.util.List;

/** The values that Java can write in one piece: null, numbers, truth values, characters, strings, times and enum constants. */
final class Scalars {
    private static final List<Class<?>> TIMES = Arrays.asList(LocalDate.class, LocalTime.class, LocalDateTime.class,
            Instant.class, Duration.class);
    /** Names in this package are written without it. */
    static String home = "";

    private Scalars() {
    }

    static boolean isScalar(Object value) {
        return value == null || isScalarType(value.getClass()) || value instanceof Enum;
    }

    static boolean isScalarType(Class<?> type) {
        return type.isPrimitive() || type.isEnum() || type == String.class || type == Character.class || type == Boolean.class
                || TIMES.contains(type)
                || Number.class.isAssignableFrom(type) && Shape.of(type).inComparison() == Kind.Treatment.VALUE;
    }

    static Class<?> boxed(Class<?> type) {
        return type.isPrimitive() && type != void.class ? Array.get(Array.newInstance(type, 1), 0).getClass() : type;
    }

    static boolean isFloating(Object value) {
        return value instanceof Double || value instanceof Float;
    }

    static Object parse(Class<?> type, String text) throws ReflectiveOperationException {
        if (type == void.class || type == String.class || type == Character.class) {
            return type == void.class ? null : type == String.class ? text : (Object) text.charAt(0);
        } else if (TIMES.contains(type)) {
            return type.getMethod("parse", CharSequence.class).invoke(null, text);
        } else if (type == BigDecimal.class || type == BigInteger.class) {
            return type.getConstructor(String.class).newInstance(text);
        }
        java.lang.reflect.Method valueOf = type.getMethod("valueOf", String.class);
        valueOf.setAccessible(true);
        return valueOf.invoke(null, text);
    }

    static String literal(Object value) {
        if (value instanceof String) {
            return '"' + escaped((String) value).replace("\"", "\\\"") + '"';
        } else if (value instanceof Character) {
            return "'" + escaped(value.toString()).replace("'", "\\'") + "'";
        } else if (value instanceof Enum) {
            return nameOf(((Enum<?>) value).getDeclaringClass()) + "." + ((Enum<?>) value).name();
        } else if (value != null && TIMES.contains(value.getClass())) {
            return nameOf(value.getClass()) + ".parse(\"" + value + "\")";
        } else if (value instanceof BigDecimal || value instanceof BigInteger) {
            return "new " + nameOf(value.getClass()) + "(\"" + value + "\")";
        } else if (isFloating(value) && !Double.isFinite(((Number) value).doubleValue())) {
            String name = value.toString().replace("-Infinity", "NEGATIVE_INFINITY").replace("Infinity", "POSITIVE_INFINITY");
            return nameOf(value.getClass()) + "." + name;
        }
        return (value instanceof Byte ? "(byte) " : value instanceof Short ? "(short) " : "") + value
                + (value instanceof Long ? "L" : value instanceof Float ? "f" : "");
    }

    static String nameOf(Class<?> type) {
        String name = type.getTypeName();
        String place = name.substring(0, name.lastIndexOf('.') + 1);
        return (place.equals(home + ".") || place.equals("java.lang.") ? name.substring(place.length()) : name).replace('$', '.');
    }

    private static String escaped(String text) {
        StringBuilder out = new StringBuilder();
        for (char one : text.toCharArray()) {
            int special = "\n\r\t\\".indexOf(one);
            out.append(special >= 0 ? "\\" + "nrt\\".charAt(special)
                    : one < ' ' || one > '~' ? String.format("\\u%04x", (int) one) : one);
        }
        return out.toString();
    }
}
