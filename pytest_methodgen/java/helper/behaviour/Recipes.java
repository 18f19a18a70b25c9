package methodgen;

import static java.util.stream.Collectors.toList;

import java.lang.reflect.Array;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.stream.Stream;

/**
 * Writes the objects of a recorded call as inputs that can be varied. An object of the project is only ever made by
 * its own constructors and changed by its own methods, so that it is one that a caller could have.
 */
final class Recipes {
    private static final int MOST_ITEMS = 120;
    private static final int DEEPEST = 3;
    private static final int MOST_FAILURES = 4;

    private final Map<Class<?>, Integer> failures = new HashMap<>();
    private final Map<Class<?>, List<Executable>> makers = new HashMap<>();
    private final Map<Class<?>, List<Method>> changers = new HashMap<>();

    List<Input> of(Call call) {
        List<Input> inputs = new ArrayList<>();
        for (int slot = 0; slot < call.slots.length; slot++) {
            call.restore();
            inputs.add(of(call.slots[slot], call.subject.typeOf(slot), call, Collections.singletonList(slot), 0));
        }
        return inputs;
    }

    /** Gives null for a value that cannot be written and has no {@code path}. */
    private Input of(Object value, Class<?> declared, Call call, List<Integer> path, int depth) {
        Input written = Scalars.isScalar(value) ? Input.value(value) : null;
        if (written == null && depth <= DEEPEST) {
            Class<?> container = containerFor(value, declared);
            written = container != null ? contents(value, container, call, path, depth) : constructed(value, depth);
        }
        return written != null || path == null ? written : Input.live(call, path);
    }

    private static Class<?> containerFor(Object value, Class<?> declared) {
        Class<?> type = value.getClass();
        boolean hasOwnOrder = value instanceof SortedSet && ((SortedSet<?>) value).comparator() != null
                || value instanceof SortedMap && ((SortedMap<?, ?>) value).comparator() != null || value instanceof PriorityQueue;
        if (type.isArray() || !Shape.isOfTheJdk(type) || hasOwnOrder || type.getName().matches(".*(Identity|Enum).*")) {
            return type.isArray() ? type : null;
        }
        Class<?> usual = value instanceof List ? ArrayList.class : value instanceof SortedSet ? TreeSet.class
                : value instanceof Set ? LinkedHashSet.class : value instanceof SortedMap ? TreeMap.class
                : value instanceof Map ? LinkedHashMap.class : value instanceof Collection ? LinkedList.class : null;
        Class<?> chosen = Modifier.isPublic(type.getModifiers()) ? type : usual;
        return usual != null && declared.isAssignableFrom(chosen) ? chosen : null;
    }

    private Input contents(Object value, Class<?> type, Call call, List<Integer> path, int depth) {
        List<Object> elements = type.isArray() && Array.getLength(value) > MOST_ITEMS ? null : Input.elementsOf(value);
        List<Input> items = new ArrayList<>();
        for (int at = 0; elements != null && elements.size() <= MOST_ITEMS && at < elements.size(); at++) {
            List<Integer> inner = path == null ? null : Stream.concat(path.stream(), Stream.of(at)).collect(toList());
            items.add(of(elements.get(at), type.isArray() ? type.getComponentType() : Object.class, call, inner, depth + 1));
        }
        return elements == null || items.size() < elements.size() || items.contains(null) ? null : Input.container(type, items);
    }

    /** Hands the object's own fields to each constructor and then to setters, until that gives an equal object. */
    private Input constructed(Object value, int depth) {
        Class<?> type = value.getClass();
        boolean isText = value instanceof StringBuilder || value instanceof StringBuffer;
        boolean isStream = type.getName().matches("java\\.io\\.((String|Print)(Reader|Writer)|ByteArray(In|Out)putStream)");
        if (!isText && !isStream && !Shape.of(type).isMain || failures.getOrDefault(type, 0) >= MOST_FAILURES) {
            return null;
        }
        List<Field> fields = Shape.of(type).fields();
        Object[] values = isText ? new Object[] {value.toString()} : Walker.read(fields, value);
        long wanted = Snapshot.of(isText ? values[0] : value).hash;
        for (Executable constructor : makersOf(type)) {
            try {
                Input made = Input.calling(constructor, argumentsFor(constructor, values, depth));
                made = isText ? made : withSetters(made, fields, values, depth);
                if (Snapshot.of(isText ? made.build().toString() : made.build()).hash == wanted) {
                    failures.put(type, Integer.MIN_VALUE);
                    return made;
                }
            } catch (ReflectiveOperationException | RuntimeException | LinkageError unfit) {
                continue;
            }
        }
        failures.merge(type, 1, Integer::sum);
        return null;
    }

    private List<Input> argumentsFor(Executable constructor, Object[] values, int depth) {
        List<Object> unused = new ArrayList<>(Arrays.asList(values));
        List<Input> arguments = new ArrayList<>();
        for (Class<?> parameter : constructor.getParameterTypes()) {
            int at = 0;
            while (at < unused.size() && !Scalars.boxed(parameter).isInstance(unused.get(at))) {
                at++;
            }
            arguments.add(at == unused.size() ? Input.NULL
                    : Objects.requireNonNull(of(unused.remove(at), parameter, null, null, depth + 1)));
        }
        return arguments;
    }

    private Input withSetters(Input start, List<Field> fields, Object[] values, int depth) throws ReflectiveOperationException {
        Object[] present = Walker.read(fields, start.build());
        Input made = start;
        for (int at = 0; at < values.length; at++) {
            for (Method setter : changersOf(start.type)) {
                if (setter.getParameterCount() == 1 && setter.getName().equalsIgnoreCase("set" + fields.get(at).getName())
                        && setter.getParameterTypes()[0] == fields.get(at).getType()
                        && Snapshot.of(present[at], null).hash != Snapshot.of(values[at], null).hash) {
                    Input argument = Objects.requireNonNull(of(values[at], fields.get(at).getType(), null, null, depth + 1));
                    made = Input.calling(setter, Arrays.asList(made, argument));
                }
            }
        }
        return made;
    }

    /** Gives the constructors and static factories of a class. */
    List<Executable> makersOf(Class<?> type) {
        return makers.computeIfAbsent(type, unused -> Stream.<Executable>concat(
                usable(type.getDeclaredConstructors(), type).stream().filter(one -> !Modifier.isAbstract(type.getModifiers())),
                usable(type.getDeclaredMethods(), type).stream()
                        .filter(one -> Modifier.isStatic(one.getModifiers()) && one.getReturnType() == type))
                .collect(toList()));
    }

    /** Gives the methods by which a caller sets up an object of the project, as far as their names tell. */
    List<Method> changersOf(Class<?> type) {
        return changers.computeIfAbsent(type, unused -> {
            List<Method> found = new ArrayList<>();
            for (Class<?> part = type; part != null && Shape.of(part).isMain; part = part.getSuperclass()) {
                Class<?> owner = part;
                usable(part.getDeclaredMethods(), part).stream()
                        .filter(method -> !Modifier.isStatic(method.getModifiers()) && method.getParameterCount() <= 4)
                        .filter(method -> method.getName().matches("(set|add|put|push|append|insert|offer|clear|reset)([A-Z].*)?")
                                || method.getReturnType() == owner && owner.getName().endsWith("Builder"))
                        .forEachOrdered(found::add);
            }
            return found;
        });
    }

    /** What a public class keeps to its package may count on its few callers. The order is the same in every JVM. */
    private static <T extends Executable> List<T> usable(T[] members, Class<?> owner) {
        List<T> found = Stream.of(members)
                .filter(one -> !one.isSynthetic() && (Modifier.isPublic(one.getModifiers())
                        || !Modifier.isPublic(owner.getModifiers()) && !Modifier.isPrivate(one.getModifiers())))
                .sorted(Comparator.comparing((T one) -> -one.getParameterCount()).thenComparing(Object::toString))
                .collect(toList());
        found.forEach(one -> one.setAccessible(true));
        return found;
    }
}
