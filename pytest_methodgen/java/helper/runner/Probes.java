package methodgen;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** What instrumented classes call. */
public final class Probes {
    private static final Map<String, boolean[]> LINES = new ConcurrentHashMap<>();
    private static final AtomicInteger OPEN_INITIALISERS = new AtomicInteger();
    private static boolean[] entered = new boolean[0];
    private static boolean[] enteredByInitialisers = new boolean[0];
    private static int[] calls = new int[0];

    private Probes() {
    }

    public static void enter(int method) {
        entered[method] = true;
        calls[method]++;
        if (isInitialising()) {
            enteredByInitialisers[method] = true;
        }
    }

    public static void initialising(String name) {
        ProjectLoader loader = SystemLoader.project;
        if (loader != null && loader.state != null) {
            loader.state.initialising(name);
        }
        OPEN_INITIALISERS.incrementAndGet();
    }

    public static void initialised(String name) {
        ProjectLoader loader = SystemLoader.project;
        if (loader != null && loader.state != null) {
            loader.state.initialised(name);
        }
        OPEN_INITIALISERS.decrementAndGet();
    }

    /** An initialiser that has thrown stays open, since its class is then broken for good. */
    static boolean isInitialising() {
        return OPEN_INITIALISERS.get() != 0;
    }

    /** JaCoCo's probes of one class. */
    public static boolean[] lines(String classIdAndName, int count) {
        return LINES.computeIfAbsent(classIdAndName, key -> new boolean[count]);
    }

    static void reset(int methods) {
        entered = new boolean[methods];
        enteredByInitialisers = new boolean[methods];
        calls = new int[methods];
        OPEN_INITIALISERS.set(0);
        LINES.clear();
    }

    /** The methods entered since the last call. */
    static List<Integer> takeEntered() {
        return take(entered);
    }

    static List<Integer> takeEnteredByInitialisers() {
        return take(enteredByInitialisers);
    }

    /** How often each method was entered since the last reset. */
    static Map<Integer, Integer> calls() {
        Map<Integer, Integer> counts = new TreeMap<>();
        for (int method = 0; method < calls.length; method++) {
            if (calls[method] != 0) {
                counts.put(method, calls[method]);
            }
        }
        return counts;
    }

    private static List<Integer> take(boolean[] marks) {
        List<Integer> methods = new ArrayList<>();
        for (int method = 0; method < marks.length; method++) {
            if (marks[method]) {
                marks[method] = false;
                methods.add(method);
            }
        }
        return methods;
    }

    static Map<String, String> lineBits() {
        Map<String, String> bits = new TreeMap<>();
        LINES.forEach((key, probes) -> {
            StringBuilder text = new StringBuilder();
            for (boolean probe : probes) {
                text.append(probe ? '1' : '0');
            }
            bits.put(key, text.toString());
        });
        return bits;
    }
}
