package methodgen;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import methodgen.Kind.Origin;
import methodgen.Kind.Treatment;

/** The kind and the members of one class, each looked up on first use. */
final class Shape {
    /** These are the project's own class folders, without those of its tests. */
    static List<String> mainFolders = new ArrayList<>();
    private static final ClassValue<Shape> SHAPES = new ClassValue<Shape>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            return new Shape(type);
        }
    };

    final boolean isMain;
    private final Class<?> type;
    private volatile Kind kind;
    private volatile List<Field> declaredFields;
    private volatile List<Field> declaredStatics;
    private volatile List<Field> fields;
    private volatile List<Field> statics;
    private final Map<String, Method> methods = new ConcurrentHashMap<>();
    private boolean isClosed;

    private Shape(Class<?> type) {
        this.type = type;
        CodeSource source = mainFolders.isEmpty() ? null : type.getProtectionDomain().getCodeSource();
        isMain = source != null && mainFolders.contains(String.valueOf(source.getLocation()));
    }

    static Shape of(Class<?> type) {
        return SHAPES.get(type);
    }

    static boolean isOfTheJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getName().startsWith("java.");
    }

    static boolean isConstant(Field field) {
        Class<?> held = field.getType();
        return Modifier.isFinal(field.getModifiers()) && (held.isPrimitive() || held == String.class);
    }

    Kind kind() {
        if (kind == null) {
            kind = Kind.of(type, isOfTheJdk(type) ? Origin.JDK : isMain ? Origin.MAIN
                    : Effects.isOfTheProject(type.getName()) ? Origin.PROJECT : Origin.LIBRARY);
        }
        return kind;
    }

    List<Field> declaredFields() {
        if (declaredFields == null) {
            declaredFields = declared(false);
        }
        return declaredFields;
    }

    List<Field> declaredStatics() {
        if (declaredStatics == null) {
            declaredStatics = declared(true);
        }
        return declaredStatics;
    }

    /** Gives the fields that the comparison restores. It opens the JDK's too, so the state check must not call it. */
    List<Field> fields() {
        if (fields == null) {
            List<Field> found = new ArrayList<>();
            Class<?> part = kind().inComparison == Treatment.PARTS ? type : null;
            try {
                for (; part != null && part != Enum.class; part = part.getSuperclass()) {
                    found.addAll(of(part).declaredFields());
                }
            } catch (RuntimeException | LinkageError closed) {
                isClosed = true;
            }
            found.removeIf(field -> field.getDeclaringClass() == Throwable.class
                    && !field.getName().matches("cause|detailMessage"));
            fields = found;
        }
        return fields;
    }

    /** Gives the table's treatment, unless some of the {@link #fields} cannot be opened. */
    Treatment inComparison() {
        fields();
        return isClosed ? Treatment.OPAQUE : kind().inComparison;
    }

    /** Gives the static fields that can change, or whose objects can, with those of the project's superclasses. */
    List<Field> statics() {
        if (statics == null) {
            List<Field> found = new ArrayList<>();
            for (Class<?> part = type; part != null && of(part).isMain; part = part.getSuperclass()) {
                found.addAll(of(part).declaredStatics());
            }
            found.removeIf(Shape::isConstant);
            statics = found;
        }
        return statics;
    }

    /** Gives a public method, also where its class is not public. Each look-up makes the guard read the whole stack. */
    Method method(String name, Class<?>... parameters) throws NoSuchMethodException {
        Method method = methods.get(name);
        if (method == null) {
            method = type.getMethod(name, parameters);
            method.setAccessible(true);
            methods.put(name, method);
        }
        return method;
    }

    private List<Field> declared(boolean isStatic) {
        List<Field> found = new ArrayList<>();
        for (Field field : type.getDeclaredFields()) {
            // Coverage and javac keep their own caches in synthetic static fields.
            if (Modifier.isStatic(field.getModifiers()) == isStatic && !(isStatic && field.isSynthetic())) {
                field.setAccessible(true);
                found.add(field);
            }
        }
        return found;
    }
}
