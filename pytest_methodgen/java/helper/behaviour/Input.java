package methodgen;

import static java.util.stream.Collectors.toList;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** How to get one value for a call. An input never changes, and gives a new object each time, unless it is live. */
final class Input {
    enum Form {
        /** This is null, a number, a text or the like. */
        VALUE,
        /** This is an array, a collection or a map of the items. A map's keys and values take turns. */
        CONTAINER,
        /** This is what a constructor or a static factory makes of the items. */
        NEW,
        /** This is the first item, after a method of it has been called with the others. */
        CHANGED,
        /** This is an object of a recorded call. The path gives its slot, and then its place in each container. */
        LIVE
    }

    static final Input NULL = new Input(Form.VALUE, void.class, null, Collections.emptyList(), null, null, null);
    private static final List<Class<?>> PRIMITIVES = Arrays.asList(
            int.class, long.class, double.class, float.class, boolean.class, char.class, byte.class, short.class, void.class);

    final Form form;
    final Class<?> type;
    final Object value;
    final List<Input> items;
    final Executable member;
    final Call call;
    /** Inputs that give equal values have equal hashes. */
    final long hash;
    private final List<Integer> path;

    private Input(Form form, Class<?> type, Object value, List<Input> items, Executable member, Call call, List<Integer> path) {
        this.form = form;
        this.type = type;
        this.value = value;
        this.items = items;
        this.member = member;
        this.call = call;
        this.path = path;
        // The name of a lambda's class depends on what the JVM has run before.
        long own = form == Form.LIVE ? call.key.hashCode() : (member == null ? type.getName() : member.getName()).hashCode();
        hash = hashOf(items, (own << 32) + String.valueOf(form == Form.LIVE ? path : value).hashCode());
    }

    static long hashOf(List<Input> inputs, long start) {
        long hash = mixed(start);
        for (Input input : inputs) {
            hash = mixed(3 * hash + input.hash);
        }
        return hash;
    }

    /** A weaker mix lets small changes of two inputs cancel out, and then the search takes a new call for an old one. */
    private static long mixed(long value) {
        long hash = (value ^ value >>> 32) * 0x9E3779B97F4A7C15L;
        hash = (hash ^ hash >>> 29) * 0xBF58476D1CE4E5B9L;
        return hash ^ hash >>> 32;
    }

    static Input value(Object value) {
        if (value == null) {
            return NULL;
        }
        Class<?> type = value instanceof Enum ? ((Enum<?>) value).getDeclaringClass() : value.getClass();
        return new Input(Form.VALUE, type, value, Collections.emptyList(), null, null, null);
    }

    static Input container(Class<?> type, List<Input> items) {
        return new Input(Form.CONTAINER, type, null, items, null, null, null);
    }

    static Input calling(Executable member, List<Input> items) {
        boolean isNew = member instanceof Constructor || Modifier.isStatic(member.getModifiers());
        return new Input(isNew ? Form.NEW : Form.CHANGED, isNew ? member.getDeclaringClass()
                : items.get(0).type, null, items, member, null, null);
    }

    /** The call's state must be in place. */
    static Input live(Call call, List<Integer> path) {
        Object value = call.slots;
        for (int place : path) {
            value = elementsOf(value).get(place);
        }
        return value == null ? NULL : new Input(Form.LIVE, value.getClass(), value, Collections.emptyList(), null, call, path);
    }

    Input with(List<Input> others) {
        return form == Form.CONTAINER ? container(type, others) : calling(member, others);
    }

    /** Gives a number's value, or the length of a text or a container, or else NaN. */
    double magnitude() {
        return form == Form.CONTAINER ? items.size() : value instanceof String ? ((String) value).length()
                : form == Form.VALUE && value instanceof Number ? ((Number) value).doubleValue() : Double.NaN;
    }

    /** Gives this input and all that it is made from. */
    Stream<Input> parts() {
        return Stream.concat(Stream.of(this), items.stream().flatMap(Input::parts));
    }

    @SuppressWarnings("unchecked")
    Object build() throws ReflectiveOperationException {
        Object[] parts = new Object[items.size()];
        for (int at = 0; at < parts.length; at++) {
            parts[at] = items.get(at).build();
        }
        if (form == Form.NEW) {
            return member instanceof Method ? ((Method) member).invoke(null, parts)
                    : ((Constructor<?>) member).newInstance(parts);
        } else if (form == Form.CHANGED) {
            ((Method) member).invoke(parts[0], Arrays.copyOfRange(parts, 1, parts.length));
            return parts[0];
        } else if (form != Form.CONTAINER) {
            return value;
        }
        Object made = type.isArray() ? Array.newInstance(type.getComponentType(), parts.length)
                : type.getConstructor().newInstance();
        for (int at = 0; at < parts.length; at++) {
            if (made instanceof Map) {
                ((Map<Object, Object>) made).put(parts[at], parts[++at]);
            } else if (made instanceof Collection) {
                ((Collection<Object>) made).add(parts[at]);
            } else {
                Array.set(made, at, parts[at]);
            }
        }
        return made;
    }

    static List<Object> elementsOf(Object container) {
        List<Object> elements = new ArrayList<>();
        if (container instanceof Map) {
            ((Map<?, ?>) container).forEach((key, value) -> Collections.addAll(elements, key, value));
        } else if (container instanceof Collection) {
            elements.addAll((Collection<?>) container);
        }
        for (int at = 0; container.getClass().isArray() && at < Array.getLength(container); at++) {
            elements.add(Array.get(container, at));
        }
        return elements;
    }

    Map<String, Object> toJson() {
        if (form == Form.LIVE) {
            return Json.object("call", call.key, "path", path);
        } else if (form == Form.VALUE) {
            return Json.object("type", type.getName(), "text", value instanceof Enum ? ((Enum<?>) value).name()
                    : String.valueOf(value));
        }
        Map<String, Object> json = Json.object("type", (member == null ? type : member.getDeclaringClass()).getTypeName(),
                "items", items.stream().map(Input::toJson).collect(toList()));
        if (member != null) {
            json.put("member", member instanceof Method ? member.getName() : "<init>");
            json.put("parameters", Stream.of(member.getParameterTypes()).map(Class::getTypeName).collect(toList()));
        }
        return json;
    }

    static Input fromJson(Map<String, Object> json, Map<String, Call> calls) throws ReflectiveOperationException {
        if (json.containsKey("call")) {
            Call call = calls.get(json.get("call"));
            call.restore();
            return live(call, Json.<List<Double>>get(json, "path").stream().map(Double::intValue).collect(toList()));
        }
        Class<?> type = typeNamed(Json.get(json, "type"));
        if (json.containsKey("text")) {
            return value(Scalars.parse(type, Json.get(json, "text")));
        }
        List<Input> items = new ArrayList<>();
        for (Map<String, Object> item : Json.<List<Map<String, Object>>>get(json, "items")) {
            items.add(fromJson(item, calls));
        }
        String member = Json.get(json, "member");
        return member == null ? container(type, items) : calling(memberOf(type, member, Json.get(json, "parameters")), items);
    }

    static Executable memberOf(Class<?> owner, String name, List<String> parameters) throws ReflectiveOperationException {
        Class<?>[] types = new Class<?>[parameters.size()];
        for (int at = 0; at < types.length; at++) {
            types[at] = typeNamed(parameters.get(at));
        }
        Executable member = name.equals("<init>") ? owner.getDeclaredConstructor(types) : owner.getDeclaredMethod(name, types);
        member.setAccessible(true);
        return member;
    }

    static Class<?> typeNamed(String name) throws ClassNotFoundException {
        if (name.endsWith("[]")) {
            return Array.newInstance(typeNamed(name.substring(0, name.length() - 2)), 0).getClass();
        }
        Class<?> primitive = PRIMITIVES.stream().filter(type -> type.getName().equals(name)).findAny().orElse(null);
        return primitive != null ? primitive : Class.forName(name, false, SystemLoader.project);
    }
}
