package methodgen;

import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.TreeMap;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.regex.Pattern;

/** The state that outlives a class loader, as it was before any test. */
final class GlobalState {
    static final String JVM = "jvm";
    private static final String THREADS_OF_THE_JDK = "process reaper.*|Attach Listener|Keep-Alive-Timer|Cleaner-\\d+";
    /** The JDK and the test framework read these without being asked to. */
    private static final Pattern IMPLICIT_PROPERTY = Pattern.compile("(javax?|jdk|sun|com\\.sun|user|file|line|path|os|junit)\\..*");
    private static final long MEMORY_ALLOWANCE = 256 << 20;

    private final TimeZone zone = TimeZone.getDefault();
    private final Properties properties = (Properties) System.getProperties().clone();
    private final Locale locale = Locale.getDefault();
    private final Locale display = Locale.getDefault(Locale.Category.DISPLAY);
    private final Locale format = Locale.getDefault(Locale.Category.FORMAT);
    private final PrintStream out = System.out;
    private final PrintStream err = System.err;
    private final InputStream in = System.in;
    private final Set<Thread> threads = Thread.getAllStackTraces().keySet();
    private long firstMemory;
    private int contexts;

    /** Gives the values that {@link #restore} puts back, and those of the tests' thread, by their location. */
    static Map<String, Object> defaults(Thread thread) {
        Map<String, Object> implicit = new TreeMap<>();
        Map<String, Object> others = new TreeMap<>();
        ((Properties) System.getProperties().clone()).forEach((name, value) ->
                (IMPLICIT_PROPERTY.matcher(name.toString()).matches() ? implicit : others).put(name.toString(), value));
        TimeZone zone = TimeZone.getDefault();
        Object[] jvm = {implicit, zone.getID(), zone.getRawOffset(), Locale.getDefault(), Locale.getDefault(Locale.Category.FORMAT),
            Locale.getDefault(Locale.Category.DISPLAY), identity(Thread.getDefaultUncaughtExceptionHandler()),
            thread.getName(), thread.getPriority(), thread.isInterrupted(), identity(thread.getContextClassLoader()),
            identity(thread.getUncaughtExceptionHandler())};
        Object[] streams = {identity(System.out), identity(System.err), identity(System.in)};
        return Json.object(JVM, jvm, "properties", others, "streams", streams);
    }

    private static int identity(Object value) {
        return System.identityHashCode(value);
    }

    /**
     * Puts back what can be put back. False if the JVM is no longer fit for another candidate. The contexts of the
     * {@code kept} loader, if there is one, may have idle threads and take memory.
     */
    @SuppressWarnings("removal")
    boolean restore(LoaderState kept) throws InterruptedException {
        if (System.getSecurityManager() != null) {
            return false;
        }
        System.setProperties((Properties) properties.clone());
        TimeZone.setDefault(zone);
        Locale.setDefault(locale);
        Locale.setDefault(Locale.Category.DISPLAY, display);
        Locale.setDefault(Locale.Category.FORMAT, format);
        System.setOut(out);
        System.setErr(err);
        System.setIn(in);
        Thread.setDefaultUncaughtExceptionHandler(null);
        int before = contexts;
        contexts = kept == null ? 0 : kept.contextCount();
        firstMemory = contexts > before ? 0 : firstMemory;
        return (contexts > 0 ? noThreadRunsTheProject() : noThreadIsLeft()) && memoryIsFlat();
    }

    private static boolean noThreadRunsTheProject() {
        return Thread.getAllStackTraces().values().stream().flatMap(Arrays::stream)
                .noneMatch(frame -> Effects.isOfTheProject(frame.getClassName()));
    }

    boolean noThreadIsLeft() throws InterruptedException {
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            boolean pooled = thread instanceof ForkJoinWorkerThread
                    && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool();
            if (!pooled && thread != Thread.currentThread() && !threads.contains(thread) && !thread.getName().matches(THREADS_OF_THE_JDK)) {
                thread.join(50);
                if (thread.isAlive()) {
                    return false;
                }
            }
        }
        return ForkJoinPool.commonPool().isQuiescent();
    }

    /** Caches in the JDK and in JUnit keep old class loaders alive. */
    private boolean memoryIsFlat() {
        if (heapIsCrowded()) {
            System.gc();
        }
        long memory = Runtime.getRuntime().totalMemory()
                + ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage().getCommitted();
        firstMemory = firstMemory == 0 ? memory : firstMemory;
        return memory < firstMemory + MEMORY_ALLOWANCE && !heapIsCrowded();
    }

    /** The next candidate must have about as much room as it would have in the build. */
    private static boolean heapIsCrowded() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.totalMemory() - runtime.freeMemory() > runtime.maxMemory() / 4;
    }
}
