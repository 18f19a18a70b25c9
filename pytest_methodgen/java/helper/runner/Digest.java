package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.lang.ref.Reference;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.Proxy;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import methodgen.Kind.Treatment;

/**
 * The walk of the state check: a hash, with a list of the objects that cannot be read. It reads the JDK's objects only
 * through their public methods, since opening a package could change a test's result.
 */
final class Digest extends Walker {
    /** This is the digest of a field that has its default value. */
    static final Digest NOTHING = new Digest(null);
    private static final int MOST_OBJECTS = 200_000;
    private static final Pattern DEFAULT_VALUE = Pattern.compile("false|0(\\.0)?|\0");

    interface Source {
        void addTo(Digest digest) throws Exception;
    }

    final List<Object> unreadable = new ArrayList<>(0);
    /** This is false if nothing that was reached can change. */
    boolean isMutable;
    private Map<Object, Integer> places;
    private final ProjectLoader loader;

    private Digest(ProjectLoader loader) {
        this.loader = loader;
    }

    static Digest of(ProjectLoader loader, Source source) {
        Digest digest = new Digest(loader);
        boolean isComplete;
        try {
            source.addTo(digest);
            digest.walk();
            isComplete = !digest.isTooLarge();
        } catch (Exception | LinkageError | StackOverflowError failure) {
            isComplete = false;
        }
        if (!isComplete) {
            digest.hash = -1;
            digest.isMutable = true;
            digest.unreadable.add(loader); // It stands for all that we gave up on.
        }
        // A digest is kept for long, and must not keep the tests' objects alive.
        digest.places = null;
        digest.objects.clear();
        digest.objects.trimToSize();
        return digest;
    }

    /** Gives a digest for each static field of a class, by its location. */
    static Map<String, Digest> ofStatics(ProjectLoader loader, String name) {
        Map<String, Digest> digests = new HashMap<>();
        Class<?> owner = loader.find(name);
        try {
            for (Field field : owner == null ? Collections.<Field>emptyList() : Shape.of(owner).declaredStatics()) {
                digests.put(name + "." + field.getName(), of(loader, digest -> digest.addStatic(field)));
            }
        } catch (RuntimeException | LinkageError failure) {
            loader.state.cannotSee(name);
        }
        return digests;
    }

    private void addStatic(Field field) throws IllegalAccessException {
        isMutable = !Modifier.isFinal(field.getModifiers());
        Object value = Shape.isConstant(field) ? null : field.get(null);
        if (value != null && !(field.getType().isPrimitive() && DEFAULT_VALUE.matcher(value.toString()).matches())) {
            add(value);
        }
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Digest && hash == ((Digest) other).hash;
    }

    @Override
    public int hashCode() {
        return Long.hashCode(hash);
    }

    @Override
    Treatment treatmentOf(Object value) {
        boolean isStandardStream = value == System.out || value == System.err;
        return isStandardStream ? Treatment.IGNORED : Shape.of(value.getClass()).kind().inStateCheck;
    }

    @Override
    void skip(Object object, Treatment treatment) {
        mix(System.identityHashCode(object));
        if (treatment == Treatment.OPAQUE) {
            isMutable = true;
            unreadable.add(object);
        }
    }

    @Override
    Map<Object, Integer> placesFor(Object object) {
        if (places == null) {
            places = new IdentityHashMap<>();
        }
        return places;
    }

    @Override
    boolean isTooLarge() {
        return objects.size() > MOST_OBJECTS;
    }

    @Override
    void visit(Object object) {
        Class<?> type = object.getClass();
        try {
            if (type.isArray()) {
                isMutable = true;
                addElements(object);
            } else if (object instanceof Proxy) {
                Object handler = Proxy.getInvocationHandler(object);
                add(Effects.isOfTheProject(handler.getClass().getName()) ? handler : System.identityHashCode(object));
            } else if (Shape.isOfTheJdk(type) || !addIfMock(object)) {
                for (; !Shape.isOfTheJdk(type); type = type.getSuperclass()) {
                    for (Field field : Shape.of(type).declaredFields()) {
                        isMutable |= !Modifier.isFinal(field.getModifiers());
                        add(field.get(object));
                    }
                }
                addJdkPart(object, Shape.of(type).kind());
            }
        } catch (IOException | ReflectiveOperationException failure) {
            throw new IllegalStateException(failure);
        }
    }

    /** Mockito keeps the calls of a mock apart from the mock itself. */
    private boolean addIfMock(Object value) throws ReflectiveOperationException {
        Class<?> mockito = loader.find("org.mockito.Mockito");
        Object details = mockito == null ? null : Shape.of(mockito).method("mockingDetails", Object.class).invoke(null, value);
        if (details == null || !(Boolean) SpringContexts.call(details, "isMock")) {
            return false;
        }
        mix(((Collection<?>) SpringContexts.call(details, "getInvocations")).size());
        mix(((Collection<?>) SpringContexts.call(details, "getStubbings")).size());
        return !(Boolean) SpringContexts.call(details, "isSpy");
    }

    /** Adds what an object holds through its nearest class of the JDK, which is of this kind. */
    private void addJdkPart(Object value, Kind kind) throws IOException {
        if (kind.inStateCheck == Treatment.IGNORED) {
            return;
        }
        isMutable |= kind != Kind.IMMUTABLE_COLLECTION;
        if (kind.inStateCheck == Treatment.VALUE || kind.inStateCheck == Treatment.TEXT) {
            add(value.toString());
        } else if (value instanceof Map) {
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                add(entry.getKey());
                add(entry.getValue());
            }
        } else if (value instanceof Collection) {
            addElements(((Collection<?>) value).toArray());
        } else if (value instanceof AtomicReference) {
            add(((AtomicReference<?>) value).get());
        } else if (value instanceof Reference) {
            add(((Reference<?>) value).get());
        } else if (value instanceof Optional) {
            add(((Optional<?>) value).orElse(null));
        } else if (value instanceof ThreadLocal) {
            add(((ThreadLocal<?>) value).get());
        } else if (value instanceof ByteArrayOutputStream) {
            addElements(((ByteArrayOutputStream) value).toByteArray());
        } else if (value instanceof Date) {
            mix(((Date) value).getTime());
        } else if (value.getClass() == Random.class) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
                out.writeObject(value);
            }
            addElements(bytes.toByteArray());
        } else if (!isUnpredictable(value)) {
            unreadable.add(value);
        }
    }

    /** These mix the system's entropy into any seed, so no test can count on their state. SHA1PRNG does not. */
    private static boolean isUnpredictable(Object value) {
        return value instanceof SecureRandom && ((SecureRandom) value).getAlgorithm().matches("NativePRNG.*|DRBG");
    }
}
