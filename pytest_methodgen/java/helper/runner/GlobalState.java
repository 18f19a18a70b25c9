package methodgen;

import java.io.InputStream;
import java.io.PrintStream;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.TimeZone;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;

/** The state that outlives a class loader, as it was before any test. */
final class GlobalState {
    private static final String THREADS_OF_THE_JDK =
            "process reaper.*|Attach Listener|Keep-Alive-Timer|CompletableFutureDelayScheduler|Cleaner-\\d+";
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

    /** Changes with anything that {@link #restore} puts back. */
    static int digestOfDefaults() {
        return Objects.hash(TimeZone.getDefault().getID(), System.getProperties(), Locale.getDefault(),
                Locale.getDefault(Locale.Category.FORMAT), System.out, System.err, System.in);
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
        Map<Thread, StackTraceElement[]> stacks = Thread.getAllStackTraces();
        boolean isQuiet = contexts > 0 ? noThreadRuns(kept.projectClasses, stacks) : noThreadIsLeft(stacks.keySet());
        return isQuiet && noProcessIsLeft(stacks) && memoryIsFlat();
    }

    private static boolean noThreadRuns(Set<String> classes, Map<Thread, StackTraceElement[]> stacks) {
        return stacks.values().stream().flatMap(Arrays::stream).noneMatch(frame -> classes.contains(frame.getClassName()));
    }

    /** The JDK keeps a thread waiting for each process that it has started. */
    private static boolean noProcessIsLeft(Map<Thread, StackTraceElement[]> stacks) {
        return stacks.values().stream()
                .noneMatch(stack -> stack.length > 0 && stack[0].getMethodName().startsWith("waitForProcessExit"));
    }

    private boolean noThreadIsLeft(Set<Thread> alive) throws InterruptedException {
        for (Thread thread : alive) {
            boolean pooled = thread instanceof ForkJoinWorkerThread
                    && ((ForkJoinWorkerThread) thread).getPool() == ForkJoinPool.commonPool();
            if (!pooled && !threads.contains(thread) && !thread.getName().matches(THREADS_OF_THE_JDK)) {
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
