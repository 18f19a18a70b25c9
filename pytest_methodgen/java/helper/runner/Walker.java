package methodgen;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import methodgen.Kind.Treatment;

/** Visits all that can be reached from some values, breadth first and each object once, and hashes what it finds. */
abstract class Walker {
    /** These stand for references in the hash, and no Integer equals them. */
    private static final long NULL = Long.MIN_VALUE;
    private static final long NEW_OBJECT = NULL + 1;
    private static final long FIRST_PLACE = NULL + 2;

    /** Equal states have equal hashes. */
    long hash;
    /** This counts the objects, and more for long ones. */
    int size;
    /** These are the objects that can change, in the order of their visits. */
    final ArrayList<Object> objects = new ArrayList<>();

    /** Looks a value up in this walk's column of {@link Kind}. */
    abstract Treatment treatmentOf(Object value);

    /** Adds what an object holds. */
    abstract void visit(Object object);

    /** Takes note of an object that is ignored or opaque. */
    abstract void skip(Object object, Treatment treatment);

    /** Gives the identity map that has this object's place in {@link #objects}, if it has been added before. */
    abstract Map<Object, Integer> placesFor(Object object);

    abstract boolean isTooLarge();

    /** Visits the objects that have been added, and those that they lead to. */
    final void walk() {
        for (int at = 0; at < objects.size() && !isTooLarge(); at++) {
            Object object = objects.get(at);
            mix(object.getClass().getName().hashCode());
            if (object instanceof Enum) {
                mix(((Enum<?>) object).ordinal());
            }
            visit(object);
        }
    }

    final void add(Object value) {
        if (value == null || value instanceof Integer) {
            mix(value == null ? NULL : (Integer) value);
        } else if (value instanceof String) {
            mix((String) value);
            size += ((String) value).length() / 256;
        } else {
            add(value, treatmentOf(value));
        }
    }

    private void add(Object value, Treatment treatment) {
        if (treatment == Treatment.VALUE) {
            addValue(value);
        } else if (treatment == Treatment.IGNORED || treatment == Treatment.OPAQUE) {
            skip(value, treatment);
        } else {
            Integer place = placesFor(value).putIfAbsent(value, objects.size());
            mix(place == null ? NEW_OBJECT : FIRST_PLACE + place);
            if (place == null) {
                objects.add(value);
                size++;
            }
        }
    }

    private void addValue(Object value) {
        mix(value.getClass().getName().hashCode());
        if (value instanceof Long) {
            mix((Long) value);
        } else if (value instanceof Double || value instanceof Float) {
            mix(Double.doubleToLongBits(((Number) value).doubleValue()));
        } else {
            mix(value.toString());
        }
    }

    final void addElements(Object array) {
        if (array instanceof Object[]) {
            Object[] elements = (Object[]) array;
            mix(elements.length);
            for (int at = 0; at < elements.length && !isTooLarge(); at++) {
                add(elements[at]);
            }
        } else {
            mix(Arrays.deepHashCode(new Object[] {array}));
        }
    }

    static Object[] read(List<Field> fields, Object owner) {
        Object[] values = new Object[fields.size()];
        try {
            for (int at = 0; at < values.length; at++) {
                values[at] = fields.get(at).get(owner);
            }
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
        }
        return values;
    }

    /** {@code String.hashCode} is the same for texts as close as "Aa" and "BB". */
    private void mix(String text) {
        mix(text.length());
        for (int at = 0; at < text.length(); at++) {
            mix(text.charAt(at));
        }
    }

    final void mix(long value) {
        hash = Long.rotateLeft((hash + value + 1) * 0x9E3779B97F4A7C15L, 29);
    }
}
