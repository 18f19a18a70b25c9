package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.ObjectOutputStream;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.text.Collator;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;

/** A hash of all that can be reached from some values, with a list of the objects among them that cannot be read. */
final class Digest {
    /** This is the digest of a field that has its default value. */
    static final Digest NOTHING = new Digest(null);
    private static final int MOST_OBJECTS = 200_000;
    private static final Pattern INFRASTRUCTURE = Pattern.compile(
            "(org\\.(springframework|hibernate|slf4j|junit|apache\\.(logging|log4j|commons\\.logging))|ch\\.qos)\\..*");
    /** These classes of the JDK have no state that a test could assert on, or show all of it as text. */
    private static final Pattern SHOWN_AS_TEXT = Pattern.compile(".*\\$\\$Lambda.*|sun\\.(reflect|util\\.calendar)\\..*|java\\.("
            + "lang\\.(Object|Class|Module|Package|Runtime.*|StringBu(ilder|ffer)|(reflect|invoke)\\..*)|(time|math)\\..*"
            + "|io\\.(File|StringWriter|ObjectStreamField)|net\\.UR[IL]|security\\.SecureRandom|util\\.("
            + "Locale|UUID|Currency|GregorianCalendar|SimpleTimeZone|BitSet|Optional\\w+|regex\\.Pattern|logging\\..*"
            + "|stream\\.Collectors.*|Collections\\$Empty.*|concurrent\\.(Semaphore|CountDownLatch|ThreadLocalRandom"
            + "|locks\\.Reentrant.*|atomic\\.Atomic(Boolean|IntegerArray|LongArray|.*Updater.*))))");
    private static final Pattern STATELESS_BASE =
            Pattern.compile("java\\.(lang\\.(Object|Enum|Record|Number)|util\\.Abstract.*|text\\.Format)");
    private static final Pattern IMMUTABLE = Pattern.compile("java\\.(lang\\.(Object|Class|Boolean|Byte|Short|Long|Float|Double)"
            + "|(time|math)\\..*|util\\.(Locale|regex\\.Pattern|ImmutableCollections.*|Collections\\$Empty.*))");
    private static final Class<?>[] PLAIN_VALUES = {Number.class, Boolean.class, Enum.class, Charset.class, Path.class, Comparator.class};
    private static final Pattern DEFAULT_VALUE = Pattern.compile("false|0(\\.0)?|\0");

    interface Source {
        void addTo(Digest digest) throws Exception;
    }

    final List<Object> unreadable = new ArrayList<>(0);
    /** This is false if nothing that was reached can change. */
    boolean isMutable;
    private Map<Object, Integer> seen;
    private final ProjectLoader loader;
    private long hash;

    private Digest(ProjectLoader loader) {
        this.loader = loader;
    }

    static Digest of(ProjectLoader loader, Source source) {
        Digest digest = new Digest(loader);
        try {
            source.addTo(digest);
        } catch (Exception | LinkageError | StackOverflowError failure) {
            digest.hash = -1;
            digest.unreadable.add(loader); // It stands for all that we gave up on.
        }
        digest.seen = null;
        return digest;
    }

    /** Gives a digest for each static field of a class, by its location. */
    static Map<String, Digest> ofStatics(ProjectLoader loader, String name) {
        Map<String, Digest> digests = new HashMap<>();
        Class<?> owner = loader.find(name);
        try {
            for (Field field : owner == null ? new Field[0] : fieldsOf(loader, owner, true)) {
                digests.put(name + "." + field.getName(), of(loader, digest -> {
                    boolean isConstant = Modifier.isFinal(field.getModifiers())
                            && (field.getType().isPrimitive() || field.getType() == String.class);
                    digest.isMutable = !Modifier.isFinal(field.getModifiers());
                    Object value = isConstant ? null : field.get(null);
                    if (value != null && !(field.getType().isPrimitive() && DEFAULT_VALUE.matcher(value.toString()).matches())) {
                        digest.add(value);
                    }
                }));
            }
        } catch (RuntimeException | LinkageError failure) {
            loader.state.cannotSee(name);
        }
        return digests;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Digest && hash == ((Digest) other).hash;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(hash);
    }

    void add(Object value) throws Exception {
        if (value == null || value instanceof Character || value instanceof Integer) {
            mix(value == null ? Long.MIN_VALUE : value.hashCode());
            return;
        }
        if (value instanceof String) {
            ((String) value).chars().forEach(this::mix);
            mix(-((String) value).length());
            return;
        }
        seen = seen == null ? new IdentityHashMap<>() : seen;
        Class<?> kind = value.getClass();
        boolean isPlainValue = isOfTheJdk(kind) && (value instanceof Number || value instanceof Boolean);
        isMutable |= kind.isArray() || isOfTheJdk(kind) && !IMMUTABLE.matcher(kind.getName()).matches();
        Integer place = isPlainValue ? null : seen.putIfAbsent(value, seen.size());
        if (seen.size() > MOST_OBJECTS) {
            throw new IllegalStateException("too much state to compare");
        } else if (place != null) {
            mix(place);
        } else if (kind.isArray() && !(value instanceof Object[])) {
            mix(Arrays.deepHashCode(new Object[] {value}));
        } else if (value instanceof Proxy) {
            Object handler = Proxy.getInvocationHandler(value);
            add(Effects.isOfTheProject(handler.getClass().getName()) ? handler : System.identityHashCode(value));
        } else if (value instanceof ClassLoader || value == System.out || value == System.err
                || loader.isInfrastructure.computeIfAbsent(kind, Digest::isInfrastructure)) {
            mix(System.identityHashCode(value));
        } else if (kind.isArray() || isOfTheJdk(kind)) {
            addContents(value, kind);
        } else if (!addIfMock(value)) {
            mix(System.identityHashCode(kind));
            for (; !isOfTheJdk(kind); kind = kind.getSuperclass()) {
                for (Field field : fieldsOf(loader, kind, false)) {
                    isMutable |= !Modifier.isFinal(field.getModifiers());
                    add(field.get(value));
                }
            }
            if (!STATELESS_BASE.matcher(kind.getName()).matches()) {
                isMutable = true;
                addContents(value, kind);
            }
        }
    }

    /** Mockito keeps the calls of a mock apart from the mock itself. */
    private boolean addIfMock(Object value) throws Exception {
        Class<?> mockito = loader.find("org.mockito.Mockito");
        Object details = mockito == null ? null : mockito.getMethod("mockingDetails", Object.class).invoke(null, value);
        if (details == null || !(Boolean) SpringContexts.call(details, "isMock")) {
            return false;
        }
        mix(((Collection<?>) SpringContexts.call(details, "getInvocations")).size());
        mix(((Collection<?>) SpringContexts.call(details, "getStubbings")).size());
        return !(Boolean) SpringContexts.call(details, "isSpy");
    }

    /** Adds what a value holds through {@code kind}, a class of the JDK, whose fields are closed to us. */
    private void addContents(Object value, Class<?> kind) throws Exception {
        if (value instanceof Map) {
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                add(entry.getKey());
                add(entry.getValue());
            }
        } else if (value instanceof Collection || value instanceof Object[]) {
            for (Object item : value instanceof Collection ? ((Collection<?>) value).toArray() : (Object[]) value) {
                add(item);
            }
        } else if (value instanceof AtomicReference) {
            add(((AtomicReference<?>) value).get());
        } else if (value instanceof Reference) {
            add(((Reference<?>) value).get());
        } else if (value instanceof Optional) {
            add(((Optional<?>) value).orElse(null));
        } else if (value instanceof ThreadLocal) {
            add(((ThreadLocal<?>) value).get());
        } else if (value.getClass() == Random.class) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(value);
            }
            add(bytes.toByteArray());
        } else if (value instanceof ByteArrayOutputStream) {
            add(((ByteArrayOutputStream) value).toByteArray());
        } else if (value instanceof Date) {
            mix(((Date) value).getTime());
        } else if (loader.isShownAsText.computeIfAbsent(kind, Digest::isShownAsText)) {
            add(value.toString());
        } else {
            unreadable.add(value);
        }
        mix(value.getClass().hashCode());
    }

    private static boolean isShownAsText(Class<?> kind) {
        boolean isPlain = Arrays.stream(PLAIN_VALUES).anyMatch(one -> one.isAssignableFrom(kind));
        return SHOWN_AS_TEXT.matcher(kind.getName()).matches() || isPlain && !Collator.class.isAssignableFrom(kind);
    }

    private static boolean isInfrastructure(Class<?> kind) {
        return INFRASTRUCTURE.matcher(kind.getName()).matches() && !Effects.isOfTheProject(kind.getName());
    }

    private static Field[] fieldsOf(ProjectLoader loader, Class<?> owner, boolean statics) {
        return (statics ? loader.staticFields : loader.instanceFields).computeIfAbsent(owner, unused -> {
            List<Field> fields = new ArrayList<>();
            for (Field field : owner.getDeclaredFields()) {
                // Coverage and javac keep their own caches in synthetic static fields.
                if (Modifier.isStatic(field.getModifiers()) == statics && !(statics && field.isSynthetic())) {
                    field.setAccessible(true);
                    fields.add(field);
                }
            }
            return fields.toArray(new Field[0]);
        });
    }

    private static boolean isOfTheJdk(Class<?> kind) {
        return kind.getClassLoader() == null || kind.getName().startsWith("java.");
    }

    private void mix(long value) {
        hash = Long.rotateLeft((hash + value + 1) * 0x9E3779B97F4A7C15L, 29);
    }
}
