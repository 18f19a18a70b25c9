package methodgen;

import static methodgen.Kind.Treatment.IGNORED;
import static methodgen.Kind.Treatment.OPAQUE;
import static methodgen.Kind.Treatment.PARTS;
import static methodgen.Kind.Treatment.TEXT;
import static methodgen.Kind.Treatment.VALUE;

import java.io.File;
import java.io.FileDescriptor;
import java.lang.annotation.Annotation;
import java.lang.ref.Reference;
import java.lang.reflect.Proxy;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Random;
import java.util.ResourceBundle;
import java.util.TimeZone;
import java.util.Timer;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.regex.Pattern;

/**
 * The table of the kinds of objects. The first row that matches a class counts.
 *
 * <p>A row gives the treatment in the state check ({@link Digest}), the treatment in the comparison of behaviour
 * (Snapshot), the last {@link Origin} that it applies to, and a pattern for class names or some supertypes.
 * The check must notice every change, and may not open the JDK. The comparison may, and must undo every change.
 */
enum Kind {
    /** No test can count on their state. Most are here as superclasses. */
    STATELESS(IGNORED, IGNORED, Origin.JDK, "java\\.(lang\\.(Object|Enum|Record|Number|Module|Package|Runtime)"
            + "|lang\\.invoke\\..*|text\\.Format|util\\.(Abstract\\w+|concurrent\\.ThreadLocalRandom))"),
    IMMUTABLE(VALUE, VALUE, Origin.JDK, "java\\.(lang\\.(String|Boolean|Character|Byte|Short|Integer|Long|Float|Double"
            + "|Class|Runtime\\$Version|reflect\\.(Method|Field|Constructor|Parameter))|(time|math)\\.(?!.*Builder$).*"
            + "|net\\.UR[IL]|util\\.(Locale|Currency|UUID|regex\\.Pattern))|sun\\.reflect\\.generics\\..*",
            Enum.class, File.class, Path.class, Charset.class),
    IMMUTABLE_COLLECTION(PARTS, PARTS, Origin.JDK,
            "java\\.util\\.(ImmutableCollections.*|Collections\\$Empty(List|Set|Map))"),
    /** It has setters, which the check must allow for. To a caller it is a value, whose text is to be compared. */
    TIME_ZONE(TEXT, VALUE, Origin.JDK, "", TimeZone.class),
    /** Their fields are closed to the check, and a text is not enough for the comparison to restore them. */
    PRINTABLE(TEXT, PARTS, Origin.JDK, ".*\\$\\$Lambda.*|java\\.(io\\.(StringWriter|ObjectStreamField)"
            + "|lang\\.(StringBuilder|StringBuffer|String\\$CaseInsensitiveComparator|RuntimeException)"
            + "|util\\.(GregorianCalendar|BitSet|Optional\\w+|Comparators\\$.*|Collections\\$(Empty|Reverse).*"
            + "|stream\\.Collectors.*|concurrent\\.(Semaphore|CountDownLatch)"
            + "|concurrent\\.atomic\\.Atomic(Boolean|IntegerArray|LongArray|.*Updater.*)))", Number.class),
    /** A lock that is left held can block a later test. Restoring one would hand it to a test's thread. */
    LOCK(TEXT, IGNORED, Origin.JDK, "java\\.util\\.concurrent\\.locks\\.Reentrant.*"),
    /**
     * A later test can count on what a seeded generator gives next. The comparison must not rewind one, since a right
     * body may draw its numbers in another way.
     */
    RANDOM(PARTS, IGNORED, Origin.PROJECT, "java\\.util\\.SplittableRandom", Random.class),
    /**
     * A later test can see what these hold. But threads, the collector or the JDK's own caches change them too, so
     * comparing them would not be deterministic. Stack frames differ between any two bodies.
     */
    JVM_MANAGED(PARTS, IGNORED, Origin.PROJECT, "java\\.(lang\\.(StackTraceElement|ref\\..*)|security\\.Provider"
            + "|util\\.(WeakHashMap|concurrent\\.locks\\..*))|jdk\\.internal\\.misc\\..*Lock"
            + "|sun\\.(util\\.(locale|resources)|text)\\..*",
            ThreadLocal.class, Reference.class, ResourceBundle.class, Annotation.class),
    CLASS_LOADER(IGNORED, IGNORED, Origin.PROJECT, "", ClassLoader.class),
    /** The check reads a handler that is the project's. Any other may keep its state where we cannot restore it. */
    PROXY(PARTS, OPAQUE, Origin.MAIN, "", Proxy.class),
    /** A call that configures a logger is not in harmless.txt, so it forces a new JVM. */
    LOGGING_AND_JUNIT(IGNORED, IGNORED, Origin.LIBRARY,
            "(java\\.util\\.logging|org\\.(slf4j|junit|apache\\.(logging|log4j|commons\\.logging))|ch\\.qos)\\..*"),
    /** The check reads beans and rows through {@link SpringContexts}. The comparison could not restore those. */
    SPRING(IGNORED, OPAQUE, Origin.LIBRARY, "org\\.(springframework|hibernate)\\..*"),
    /** The check can count a mock's calls. The comparison cannot take them back. */
    MOCKING(PARTS, OPAQUE, Origin.LIBRARY, "(org\\.(mockito|easymock)|net\\.bytebuddy)\\..*"),
    /** The same holds for the subclasses that those frameworks generate, and name after the project's classes. */
    GENERATED(PARTS, OPAQUE, Origin.MAIN, ".*(\\$\\$(Spring|Enhancer)|\\$(MockitoMock|HibernateProxy)).*"),
    /** Their fields are not all of their state. The check finds the JDK's part of them unreadable in any case. */
    RESOURCE(PARTS, OPAQUE, Origin.MAIN, "java\\.nio\\.Direct.*",
            Thread.class, Process.class, FileDescriptor.class, Timer.class, ExecutorService.class, Future.class),
    PLAIN(PARTS, PARTS, Origin.MAIN, ".*");

    enum Treatment {
        /** It never changes, and its text says all about it. */
        VALUE,
        /** It can change, and its text shows that. */
        TEXT,
        /** Its fields or elements are walked. Where they cannot be read, it is as good as opaque. */
        PARTS,
        /** What it holds does not count. */
        IGNORED,
        /** Part of its state is out of our reach, so a call that holds it cannot be made twice. */
        OPAQUE
    }

    /** Where a class comes from. Only the comparison tells the project's main classes from its others. */
    enum Origin { JDK, LIBRARY, PROJECT, MAIN }

    final Treatment inStateCheck;
    final Treatment inComparison;
    private final Origin lastOrigin;
    private final Pattern names;
    private final Class<?>[] supertypes;

    Kind(Treatment inStateCheck, Treatment inComparison, Origin lastOrigin, String names, Class<?>... supertypes) {
        this.inStateCheck = inStateCheck;
        this.inComparison = inComparison;
        this.lastOrigin = lastOrigin;
        this.names = Pattern.compile(names);
        this.supertypes = supertypes;
    }

    static Kind of(Class<?> type, Origin origin) {
        for (Kind kind : values()) {
            if (origin.compareTo(kind.lastOrigin) <= 0 && kind.matches(type)) {
                return kind;
            }
        }
        return PLAIN;
    }

    private boolean matches(Class<?> type) {
        return names.matcher(type.getName()).matches()
                || Arrays.stream(supertypes).anyMatch(supertype -> supertype.isAssignableFrom(type));
    }
}
