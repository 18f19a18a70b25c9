package methodgen;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import methodgen.Kind.Treatment;

/**
 * The walk of the comparison: the state of all that can be reached from some objects, which can be put back into those
 * same objects. Unlike copies, they keep their identity, their place in a hash table and their lambdas.
 */
final class Snapshot extends Walker {
    private static final int LARGEST = 20_000;
    private static final int FEW = 100;

    /** This is the class of an object whose state cannot be put back, or null. */
    Class<?> foreign;
    private final List<Object> states = new ArrayList<>();
    private final Map<Object, Integer> places = new IdentityHashMap<>();
    private final Map<Integer, Map<Object, Integer>> laterPlaces = new HashMap<>();
    private final List<Field> statics;
    private Object[] staticValues;

    private Snapshot(List<Field> statics, Object[] roots) {
        this.statics = statics;
        staticValues = read(statics, null);
        addElements(staticValues);
        addElements(roots);
        walk();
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

    @Override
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
                write(Shape.of(object.getClass()).fields(), object, (Object[]) states.get(at));
            }
        }
    }

    @Override
    void visit(Object object) {
        Object state;
        if (object.getClass().isArray()) {
            int length = Array.getLength(object);
            size += length / 64;
            state = Array.newInstance(object.getClass().getComponentType(), isTooLarge() ? 0 : length);
            System.arraycopy(object, 0, state, 0, Array.getLength(state));
        } else {
            state = read(Shape.of(object.getClass()).fields(), object);
        }
        states.add(state);
        addElements(state);
    }

    @Override
    Treatment treatmentOf(Object value) {
        boolean isStream = value == System.out || value == Hook.OUT || value == System.err || value == System.in;
        return isStream ? Treatment.IGNORED : Shape.of(value.getClass()).inComparison();
    }

    @Override
    void skip(Object object, Treatment treatment) {
        foreign = treatment == Treatment.OPAQUE && foreign == null ? object.getClass() : foreign;
        mix(-3);
    }

    /** All identity hashes are equal in this JVM, so beyond a few, objects are spread by their numbers and texts. */
    @Override
    Map<Object, Integer> placesFor(Object object) {
        if (places.size() < FEW || places.containsKey(object)) {
            return places;
        }
        int key = object.getClass().getName().hashCode();
        for (Object part : read(Shape.of(object.getClass()).fields(), object)) {
            key = 31 * key + (part instanceof String || part instanceof Integer || part instanceof Long ? part.hashCode() : 0);
        }
        return laterPlaces.computeIfAbsent(key, unused -> new IdentityHashMap<>(1));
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
}
