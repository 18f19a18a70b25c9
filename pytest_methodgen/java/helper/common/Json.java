package methodgen;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Just enough JSON, because a helper that shares a JVM with the project may bring no library. */
public final class Json {
    private final String text;
    private int at;

    private Json(String text) {
        this.text = text;
    }

    /** An object from alternating keys and values. */
    public static Map<String, Object> object(Object... pairs) {
        Map<String, Object> object = new LinkedHashMap<>();
        for (int i = 0; i < pairs.length; i += 2) {
            object.put((String) pairs[i], pairs[i + 1]);
        }
        return object;
    }

    @SuppressWarnings("unchecked")
    public static <T> T get(Map<String, Object> object, String key) {
        return (T) object.get(key);
    }

    /** One line of ASCII. Bytes are written in Base64, and a value of any other type that JSON lacks as its string. */
    public static String write(Object value) {
        StringBuilder out = new StringBuilder();
        write(value, out);
        return out.toString();
    }

    private static void write(Object value, StringBuilder out) {
        if (value == null || value instanceof Number || value instanceof Boolean) {
            out.append(value);
        } else if (value instanceof byte[]) {
            out.append('"').append(java.util.Base64.getEncoder().encodeToString((byte[]) value)).append('"');
        } else if (value instanceof Map) {
            String separator = "";
            out.append('{');
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                write(entry.getKey().toString(), out.append(separator));
                write(entry.getValue(), out.append(':'));
                separator = ",";
            }
            out.append('}');
        } else if (value instanceof java.util.Collection) {
            String separator = "";
            out.append('[');
            for (Object item : (Iterable<?>) value) {
                write(item, out.append(separator));
                separator = ",";
            }
            out.append(']');
        } else {
            out.append('"');
            value.toString().codePoints().forEach(point -> escape(point, out));
            out.append('"');
        }
    }

    private static void escape(int point, StringBuilder out) {
        if (point >= ' ' && point <= '~' && point != '"' && point != '\\') {
            out.append((char) point);
        } else if (Character.getType(point) == Character.SURROGATE) {
            out.append('?');
        } else {
            for (char unit : Character.toChars(point)) {
                out.append("\\u").append(Integer.toHexString(0x10000 | unit), 1, 5);
            }
        }
    }

    /** Reads what Python wrote, so it does not look for errors. */
    @SuppressWarnings("unchecked")
    public static Map<String, Object> read(String text) {
        return (Map<String, Object>) new Json(text).value();
    }

    private Object value() {
        char first = peek();
        int start = at++;
        if (first == '"') {
            return string();
        }
        if (first == '{') {
            Map<String, Object> object = new LinkedHashMap<>();
            while (peek() != '}') {
                object.put((String) value(), value());
            }
            at++;
            return object;
        }
        if (first == '[') {
            List<Object> list = new ArrayList<>();
            while (peek() != ']') {
                list.add(value());
            }
            at++;
            return list;
        }
        while (" \n,]}".indexOf(text.charAt(at)) < 0) {
            at++;
        }
        if (first == 'n') {
            return null;
        }
        return first == 't' || first == 'f' ? (Object) (first == 't') : Double.valueOf(text.substring(start, at));
    }

    private char peek() {
        while (" \n,:".indexOf(text.charAt(at)) >= 0) {
            at++;
        }
        return text.charAt(at);
    }

    private String string() {
        StringBuilder out = new StringBuilder();
        for (char c = text.charAt(at++); c != '"'; c = text.charAt(at++)) {
            if (c != '\\') {
                out.append(c);
            } else if (text.charAt(at++) == 'u') {
                out.append((char) Integer.parseInt(text.substring(at, at += 4), 16));
            } else {
                out.append("\b\f\n\r\t\"\\/".charAt("bfnrt\"\\/".indexOf(text.charAt(at - 1))));
            }
        }
        return out.toString();
    }
}
