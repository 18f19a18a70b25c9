package methodgen;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/** What a snapshot does with the objects of one class. */
final class Shape {
    enum Kind {
        /** It never changes, and its text says all about it. */
        VALUE,
        /** It is neither put back nor compared. A generator of random numbers must not repeat itself for us. */
        IGNORED,
        /** Part of its state is out of our reach, so a call that holds it cannot be made twice. */
        FOREIGN,
        /** Its fields or elements are all of its state. */
        PLAIN
    }

    private static final Pattern VALUES = Pattern.compile("java\\.(lang\\.(String|Boolean|Character|Byte|Short|Integer|Long"
            + "|Float|Double|Class|reflect\\.(Method|Field|Constructor))|(time|math)\\..*|net\\.UR[IL]"
            + "|util\\.(Locale|Currency|UUID|regex\\.Pattern))|sun\\.reflect\\.generics\\..*");
    private static final Class<?>[] VALUE_TYPES = {java.io.File.class, java.nio.file.Path.class, java.nio.charset.Charset.class,
        java.util.TimeZone.class, Enum.class};
    private static final Pattern IGNORED = Pattern.compile("java\\.(lang\\.(Object|Module|Package|StackTraceElement|(ref|invoke)\\..*)"
            + "|security\\.Provider|util\\.(SplittableRandom|WeakHashMap|(logging|concurrent\\.locks)\\..*))|jdk\\.internal\\.misc\\..*Lock"
            + "|sun\\.(util\\.(locale|resources)|text)\\..*|(org\\.(slf4j|junit|apache\\.(logging|log4j|commons\\.logging))|ch\\.qos)\\..*");
    private static final Class<?>[] IGNORED_TYPES = {ClassLoader.class, ThreadLocal.class, java.util.Random.class,
        java.lang.annotation.Annotation.class, java.lang.ref.Reference.class, java.util.ResourceBundle.class};
    private static final Pattern FOREIGN = Pattern.compile("(org\\.(springframework|hibernate|mockito|easymock)|net\\.bytebuddy)\\..*"
            + "|.*(\\$\\$(Spring|Enhancer)|\\$(MockitoMock|HibernateProxy)).*|java\\.nio\\.Direct.*");
    private static final Class<?>[] FOREIGN_TYPES = {Thread.class, Process.class, Proxy.class, java.io.FileDescriptor.class,
        java.util.Timer.class, java.util.concurrent.ExecutorService.class, java.util.concurrent.Future.class};
    private static final ClassValue<Shape> SHAPES = new ClassValue<Shape>() {
        @Override
        protected Shape computeValue(Class<?> type) {
            return new Shape(type);
        }
    };

    /** These are the project's own class folders, without those of its tests. */
    static List<String> mainFolders = new ArrayList<>();

    Kind kind;
    final boolean isMain;
    final List<Field> fields = new ArrayList<>();
    private final Class<?> type;
    private List<Field> statics;

    private Shape(Class<?> type) {
        this.type = type;
        java.security.CodeSource source = type.getProtectionDomain().getCodeSource();
        isMain = source != null && source.getLocation() != null && mainFolders.contains(source.getLocation().toString());
        boolean isProxy = type.getName().contains("$$") && !type.getName().contains("$$Lambda");
        String name = isMain && !isProxy && !type.getName().contains("$MockitoMock") ? "" : type.getName();
        if (isOfTheJdk(type) && (VALUES.matcher(name).matches() || isAny(type, VALUE_TYPES))) {
            kind = Kind.VALUE;
        } else if (IGNORED.matcher(name).matches() || !isMain && isAny(type, IGNORED_TYPES)) {
            kind = Kind.IGNORED;
        } else {
            kind = FOREIGN.matcher(name).matches() || isAny(type, FOREIGN_TYPES) ? Kind.FOREIGN : Kind.PLAIN;
        }
        try {
            for (Class<?> part = type; kind == Kind.PLAIN && part != null && part != Enum.class; part = part.getSuperclass()) {
                fields.addAll(fieldsOf(part, false));
            }
        } catch (RuntimeException | LinkageError closed) {
            kind = Kind.FOREIGN;
        }
    }

    static Shape of(Class<?> type) {
        return SHAPES.get(type);
    }

    /** Gives the static fields that can change, or whose objects can, with those of the project's superclasses. */
    List<Field> statics() {
        if (statics == null) {
            statics = new ArrayList<>();
            for (Class<?> part = type; part != null && of(part).isMain; part = part.getSuperclass()) {
                statics.addAll(fieldsOf(part, true));
            }
        }
        return statics;
    }

    static boolean isOfTheJdk(Class<?> type) {
        return type.getClassLoader() == null || type.getName().startsWith("java.");
    }

    private static List<Field> fieldsOf(Class<?> owner, boolean statics) {
        List<Field> found = new ArrayList<>();
        for (Field field : owner.getDeclaredFields()) {
            boolean isConstant = Modifier.isFinal(field.getModifiers())
                    && (field.getType().isPrimitive() || field.getType() == String.class);
            boolean isTrace = owner == Throwable.class && !field.getName().matches("cause|detailMessage");
            if (Modifier.isStatic(field.getModifiers()) == statics && !isTrace
                    && !(statics && (isConstant || field.isSynthetic()))) {
                field.setAccessible(true);
                found.add(field);
            }
        }
        return found;
    }

    private static boolean isAny(Class<?> type, Class<?>[] types) {
        return Arrays.stream(types).anyMatch(one -> one.isAssignableFrom(type));
    }
}
