package methodgen;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * The state of all that can be reached from some objects, which can be put back into those same objects. Unlike
 * copies, they keep their identity, their place in a hash table and their lambdas.
 */
final class Snapshot {
    private static final int LARGEST = 20_000;
    private static final int FEW = 100;

    /** Equal states have equal hashes. States that differ may still look alike to a caller. */
    long hash;
    int size;
    /** This is the class of an object whose state cannot be put back, or null. */
    Class<?> foreign;
    final List<Object> objects = new ArrayList<>();
    private final List<Object> states = new ArrayList<>();
    private final Map<Object, Integer> places = new IdentityHashMap<>();
    private final Map<Integer, Map<Object, Integer>> laterPlaces = new HashMap<>();
    private final List<Field> statics;
    private Object[] staticValues;

    private Snapshot(List<Field> statics, Object[] roots) {
        this.statics = statics;
        staticValues = read(statics, null);
        Arrays.asList(staticValues).forEach(this::add);
        Arrays.asList(roots).forEach(this::add);
        for (int at = 0; at < objects.size() && !isTooLarge(); at++) {
            states.add(save(objects.get(at)));
        }
        if (isTooLarge()) {
            states.clear(); // To put back a part of a collection would break it.
        }
    }

    static Snapshot of(Object... roots) {
        return new Snapshot(new ArrayList<>(), roots);
    }

    static Snapshot ofStatics(Class<?> owner) {
        return new Snapshot(Shape.of(owner).statics(), new Object[0]);
    }

    boolean isTooLarge() {
        return size > LARGEST;
    }

    /** Makes {@link #restore} do nothing. A class whose initialiser is still running has no state to go back to. */
    void forget() {
        staticValues = new Object[0];
        states.clear();
    }

    void restore() {
        write(statics, null, staticValues);
        for (int at = 0; at < states.size(); at++) {
            Object object = objects.get(at);
            if (object.getClass().isArray()) {
                System.arraycopy(states.get(at), 0, object, 0, Array.getLength(object));
            } else {
                write(Shape.of(object.getClass()).fields, object, (Object[]) states.get(at));
            }
        }
    }

    private Object save(Object object) {
        mix(object.getClass().getName().hashCode());
        Object state;
        if (object.getClass().isArray()) {
            int length = Array.getLength(object);
            size += length / 64;
            state = Array.newInstance(object.getClass().getComponentType(), isTooLarge() ? 0 : length);
            System.arraycopy(object, 0, state, 0, Array.getLength(state));
        } else {
            state = read(Shape.of(object.getClass()).fields, object);
        }
        if (state instanceof Object[]) {
            for (Object part : (Object[]) state) {
                add(part);
            }
        } else {
            mix(Arrays.deepHashCode(new Object[] {state}));
        }
        return state;
    }

    private void add(Object value) {
        if (value instanceof Long || value instanceof Integer) {
            mix(((Number) value).longValue());
        } else if (value instanceof String || value instanceof Boolean || value instanceof Double || value instanceof Float) {
            mix(value.hashCode());
            size += value instanceof String ? ((String) value).length() / 256 : 0;
        } else if (value == null || value == System.out || value == Hook.OUT || value == System.err || value == System.in) {
            mix(value == null ? Long.MIN_VALUE : -3);
        } else {
            addObject(value, Shape.of(value.getClass()).kind);
        }
    }

    private void addObject(Object value, Shape.Kind kind) {
        if (kind == Shape.Kind.VALUE) {
            mix((value instanceof Class ? ((Class<?>) value).getName() : value.toString()).hashCode());
        } else if (kind == Shape.Kind.PLAIN) {
            Integer place = placesFor(value).putIfAbsent(value, objects.size());
            mix(place != null ? place : value instanceof Enum ? ((Enum<?>) value).name().hashCode() : -2);
            if (place == null) {
                objects.add(value);
                size++;
            }
        } else {
            foreign = kind == Shape.Kind.FOREIGN && foreign == null ? value.getClass() : foreign;
            mix(-3);
        }
    }

    /** All identity hashes are equal in this JVM, so beyond a few, objects are spread by their numbers and texts. */
    private Map<Object, Integer> placesFor(Object object) {
        if (places.size() < FEW || places.containsKey(object)) {
            return places;
        }
        int key = object.getClass().getName().hashCode();
        for (Object part : read(Shape.of(object.getClass()).fields, object)) {
            key = 31 * key + (part instanceof String || part instanceof Integer || part instanceof Long ? part.hashCode() : 0);
        }
        return laterPlaces.computeIfAbsent(key, unused -> new IdentityHashMap<>(1));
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

    private static void write(List<Field> fields, Object owner, Object[] values) {
        try {
            for (int at = 0; at < values.length; at++) {
                if (!Modifier.isFinal(fields.get(at).getModifiers())) {
                    fields.get(at).set(owner, values[at]);
                }
            }
        } catch (IllegalAccessException impossible) {
            throw new IllegalStateException(impossible);
        }
    }

    private void mix(long value) {
        hash = Long.rotateLeft((hash + value + 1) * 0x9E3779B97F4A7C15L, 29);
    }
}
