package methodgen;

import static java.util.stream.Collectors.toList;

import java.io.Flushable;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Writer;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.*;
import java.util.concurrent.Callable;
import java.util.regex.Pattern;
import java.util.stream.BaseStream;
import java.util.stream.Stream;

/** Looks at the objects of a finished call as a caller would: through methods and open fields, and never private ones. */
final class Observer {
    private static final int DEEPEST = 4;
    private static final int MOST_ITEMS = 200;
    private static final int MOST_VIEWS = 1500;
    private static final Pattern GETTER = Pattern.compile("(get|is|has|to|as)[A-Z].*|size|length|count|values?|name|\\w+Value|iterator");
    private static final Pattern NOT_PROMISED = Pattern.compile("hashCode|clone|spliterator|parallelStream|.*([cC]apacity|[cC]ache).*");
    private static final Pattern SCRATCH = Pattern.compile("(?i).*(cache|memo|buf|scratch|te?mp|pool).*");
    private static final Pattern IDENTITY = Pattern.compile("(\\$\\$Lambda[\\w$/]*|(?<=[\\w;]))@(1|[0-9a-f]{5,8})\\b");
    static final ClassValue<List<Method>> QUERIES = new ClassValue<List<Method>>() {
        @Override
        protected List<Method> computeValue(Class<?> type) {
            return queriesOf(type);
        }
    };

    /** Only the true code or only the candidate declares these members, so they show nothing of the other. */
    static List<String> oneSided = new ArrayList<>();

    int count;
    boolean hadTheSteps = true;
    private final Snapshot[] after;
    private final Set<Object> around = Collections.newSetFromMap(new IdentityHashMap<>());
    private int allowed;

    /** The snapshots are put back after a method that may have changed something. */
    Observer(Snapshot... after) {
        this.after = after;
    }

    View look(Subject subject, Object[] slots, Object result, String printed) {
        View view = new View(View.Form.OBJECT, "", "returns");
        boolean comparesOnly = subject.promisesOnlyTheSignOf(result);
        if (subject.resultType() != void.class) {
            view.parts.put("result", comparesOnly ? root(Integer.signum((Integer) result), int.class, "Integer.signum(result)")
                    : root(result, subject.resultType(), "result"));
        }
        for (int slot = slots.length - 1; slot >= 0; slot--) {
            if (!Scalars.isScalar(slots[slot])) {
                view.parts.put(Source.nameOf(slot), root(slots[slot], subject.typeOf(slot), Source.nameOf(slot)));
            }
        }
        restart();
        for (Field field : Shape.of(subject.owner).statics()) {
            String name = Scalars.nameOf(field.getDeclaringClass()) + "." + field.getName();
            if (isOpen(field) && !field.isEnumConstant()) {
                view.parts.put(name, ask(() -> field.get(null), field.getType(), name, 1));
            }
        }
        for (Method query : QUERIES.get(subject.owner)) {
            String name = Scalars.nameOf(subject.owner) + "." + query.getName() + "()";
            if (Modifier.isStatic(query.getModifiers()) && !subject.owner.isEnum() && GETTER.matcher(query.getName()).matches()) {
                view.parts.put(name, ask(() -> query.invoke(null), query.getReturnType(), name, DEEPEST - 1));
            }
        }
        view.parts.put("printed", scalar(printed, String.class, "the printed text"));
        hadTheSteps = Hook.stepsLeft >= 0;
        if (subject.method instanceof Method && subject.resultType() != void.class && !comparesOnly) {
            restart();
            View again = ask(() -> subject.invoke(slots), subject.resultType(), "again", 1);
            // The first call may have used up an argument, and then a second one is not promised to work.
            view.parts.put("again", again.form == View.Form.THROWN ? View.unknown() : again);
        }
        return view;
    }

    View root(Object value, Class<?> declared, String expression) {
        restart();
        return ask(() -> value, declared, expression, 0);
    }

    private void restart() {
        Stream.of(after).forEach(Snapshot::restore);
        allowed = count + MOST_VIEWS;
    }

    private View ask(Callable<Object> source, Class<?> declared, String expression, int depth) {
        if (++count > allowed) {
            return View.unknown();
        }
        Object value = null;
        boolean isNew = false;
        try {
            value = source.call();
            isNew = around.add(value);
            return Scalars.isScalar(value) || isNew && depth <= DEEPEST ? viewOf(value, declared, expression, depth)
                    : View.unknown();
        } catch (Exception | Error failure) {
            Throwable thrown = failure instanceof InvocationTargetException ? failure.getCause() : failure;
            boolean isOurs = thrown instanceof Hook.Stop || thrown instanceof VirtualMachineError
                    || failure instanceof IllegalAccessException;
            return isOurs ? View.unknown() : View.ofThrown(expression, thrown);
        } finally {
            if (isNew) {
                around.remove(value);
            }
        }
    }

    private View viewOf(Object value, Class<?> declared, String expression, int depth) throws IOException {
        Shape shape = value == null ? null : Shape.of(value.getClass());
        if (Scalars.isScalar(value)) {
            return scalar(value, declared, expression);
        } else if (shape.inComparison() == Kind.Treatment.VALUE || value instanceof CharSequence && !shape.isMain
                || value instanceof java.io.StringWriter || value instanceof java.io.CharArrayWriter || value instanceof BitSet
                || value.getClass().getName().matches("java\\.util\\.(Optional(Int|Long)|StringJoiner|concurrent\\.atomic\\.Atomic[BIL]\\w+)")) {
            return scalar(value.toString(), String.class, expression + ".toString()");
        } else if (shape.inComparison() != Kind.Treatment.PARTS) {
            return View.unknown();
        } else if (value.getClass().isArray() || value instanceof Collection || value instanceof Iterator
                || value instanceof BaseStream) {
            return sequence(value, declared, expression, depth);
        }
        View view = new View(View.Form.OBJECT, expression,
                Scalars.nameOf(value.getClass()).replaceAll("\\.\\.Lambda.*", ".Lambda"));
        if (value instanceof Map) {
            String map = cast(expression, declared, Map.class);
            view.parts.put("keySet()", ask(((Map<?, ?>) value)::keySet, Set.class, map + ".keySet()", depth + 1));
            new ArrayList<>(((Map<?, ?>) value).entrySet()).stream().filter(entry -> Scalars.isScalar(entry.getKey()))
                    .forEach(entry -> {
                String step = "get(" + Scalars.literal(entry.getKey()) + ")";
                view.parts.put(step, ask(entry::getValue, Object.class, map + "." + step, depth + 1));
            });
            return view;
        }
        if (value instanceof Flushable && !shape.isMain) {
            ((Flushable) value).flush();
        }
        for (Field field : shape.fields()) {
            // What has been written to a stream that the object was given is seen by whoever gave it.
            boolean isSink = field.getType() == Appendable.class || field.getType() == Writer.class
                    || field.getType() == OutputStream.class
                    || field.getType().getName().matches("java\\.io\\.Print(Writer|Stream)|sun\\.nio\\.cs\\.StreamEncoder");
            if (isSink || isOpen(field) && Shape.of(field.getDeclaringClass()).isMain) {
                String step = cast(expression, declared, field.getDeclaringClass()) + "." + field.getName();
                view.parts.put(field.getName(), ask(() -> field.get(value), field.getType(), step, isSink ? depth : depth + 1));
            }
        }
        for (Method query : QUERIES.get(value.getClass())) {
            boolean isGetter = GETTER.matcher(query.getName()).matches() && query.getReturnType() != value.getClass();
            if (!Modifier.isStatic(query.getModifiers())
                    && (isGetter || depth == 0 || !shape.isMain || isAccessor(query, shape))) {
                String step = cast(expression, declared, query.getDeclaringClass()) + "." + query.getName() + "()";
                view.parts.put(query.getName() + "()", ask(() -> query.invoke(value), query.getReturnType(), step, depth + 1));
                if (!isGetter && depth == 0) {
                    Stream.of(after).forEach(Snapshot::restore);
                }
            }
        }
        return view;
    }

    private View sequence(Object value, Class<?> declared, String expression, int depth) {
        boolean isArray = value.getClass().isArray();
        boolean isOrdered = !(value instanceof Collection) || value instanceof List || value instanceof Deque
                || value instanceof SortedSet;
        isOrdered &= !value.getClass().getName().matches("java\\.util\\.(concurrent\\.Concurrent)?(Hash|Immutable\\w+\\$(Set|Map)).*");
        View view = new View(isOrdered ? View.Form.SEQUENCE : View.Form.BAG, expression, "");
        String typed = cast(expression, declared, isArray ? value.getClass() : value instanceof List ? List.class
                : Collection.class);
        Iterator<?> items = isArray ? Stream.iterate(0, at -> at + 1).limit(Array.getLength(value))
                .map(at -> Array.get(value, at)).iterator()
                : value instanceof Collection ? ((Collection<?>) value).iterator()
                : value instanceof BaseStream ? ((BaseStream<?, ?>) value).iterator() : (Iterator<?>) value;
        for (int at = 0; at < MOST_ITEMS && items.hasNext(); at++) {
            Object item = items.next();
            String step = typed + (isArray ? "[" + at + "]" : value instanceof List ? ".get(" + at + ")"
                    : ".toArray()[" + at + "]");
            boolean isCounted = isArray || value instanceof Collection;
            view.items.add(ask(() -> item, isArray ? value.getClass().getComponentType() : Object.class,
                    isCounted ? step : "item " + at + " of " + expression, depth + 1));
        }
        if (isArray || value instanceof Collection) {
            int size = isArray ? Array.getLength(value) : ((Collection<?>) value).size();
            view.parts.put("size", scalar(size, int.class, typed + (isArray ? ".length" : ".size()")));
        }
        view.isCut = items.hasNext();
        return view;
    }

    private static View scalar(Object value, Class<?> declared, String expression) {
        String literal = Scalars.literal(value);
        View view = new View(View.Form.SCALAR, expression, value instanceof String
                ? IDENTITY.matcher(literal).replaceAll("@...") : literal);
        view.decimal = value instanceof java.math.BigDecimal ? (java.math.BigDecimal) value : null;
        view.floating = Scalars.isFloating(value) ? (Number) value : null;
        view.literal = declared.isPrimitive() || value == null || value instanceof String || value instanceof Enum
                || view.floating != null || literal.endsWith(")")
                ? literal : "(Object) " + (literal.startsWith("-") ? "(" + literal + ")" : literal);
        view.literal = view.text.equals(literal) ? view.literal : null; // No other JVM has these identity hashes.
        return view;
    }

    private static String cast(String expression, Class<?> declared, Class<?> wanted) {
        return wanted.isAssignableFrom(declared) ? expression : "((" + Scalars.nameOf(wanted) + ") " + expression + ")";
    }

    private static boolean isOpen(Field field) {
        return (field.getModifiers() & (Modifier.PRIVATE | Modifier.TRANSIENT)) == 0 && !field.isSynthetic()
                && !oneSided.contains(field.getDeclaringClass().getName() + "." + field.getName())
                && (Modifier.isPublic(field.getModifiers()) || !SCRATCH.matcher(field.getName()).matches());
    }

    private static boolean isAccessor(Method query, Shape shape) {
        return shape.fields().stream().anyMatch(field -> field.getName().equals(query.getName()));
    }

    /** Gives a class's methods that take nothing and give something, the getters first. Of the JDK's, a few are known to be safe. */
    private static List<Method> queriesOf(Class<?> type) {
        List<Method> found = new ArrayList<>(Arrays.asList(type.getMethods()));
        for (Class<?> part = type; part != null && Shape.of(part).isMain; part = part.getSuperclass()) {
            found.addAll(Arrays.asList(part.getDeclaredMethods()));
        }
        found.removeIf(method -> !Shape.of(method.getDeclaringClass()).isMain
                || oneSided.contains(method.getDeclaringClass().getName() + "." + method.getName() + "()"));
        boolean isFailure = Throwable.class.isAssignableFrom(type);
        found.removeIf(method -> isFailure && method.getName().matches("get(Localized)?Message|toString"));
        for (Class<?> known : new Class<?>[] {Date.class, Calendar.class, Optional.class, Map.Entry.class, Throwable.class,
            java.io.ByteArrayOutputStream.class, java.util.concurrent.atomic.AtomicReference.class, Iterable.class}) {
            Stream.of(known.isAssignableFrom(type) ? known.getMethods() : new Method[0]).filter(method -> method.getName()
                    .matches("get(Time|Key|Value|Cause)?|isPresent|toByteArray|iterator")).forEach(found::add);
        }
        Set<String> names = new HashSet<>();
        List<Method> queries = found.stream()
                .filter(method -> method.getParameterCount() == 0 && method.getReturnType() != void.class
                && !method.isSynthetic())
                .filter(method -> !Modifier.isPrivate(method.getModifiers()) && !NOT_PROMISED.matcher(method.getName()).matches())
                .filter(method -> names.add(method.getName()))
                .sorted(Comparator.comparing((Method method) -> !GETTER.matcher(method.getName()).matches())
                        .thenComparing(method -> method.getName().matches("toString|iterator")).thenComparing(Method::getName))
                .collect(toList());
        queries.forEach(query -> query.setAccessible(true));
        return queries;
    }
}
