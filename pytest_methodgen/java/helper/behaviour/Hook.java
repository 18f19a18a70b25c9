package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;

/** What the classes from {@code Twin} and {@code Metering} call. */
public final class Hook {
    /** Thrown into a body that has used up its steps, or has asked to end the JVM. */
    static final class Stop extends Error {
        private static final long serialVersionUID = 1;

        Stop() {
            super(null, null, false, false);
        }
    }

    /** A candidate's calls may nest this many times as deep as the true body's. */
    static final int ROOM_FOR_THE_CANDIDATE = 5;
    static final ByteArrayOutputStream PRINTED = new ByteArrayOutputStream();
    static final PrintStream OUT = new PrintStream(PRINTED) {
        @Override
        public void close() {
        }
    };
    private static final int STEPS_OF_A_MILLISECOND = 10;
    private static final int ITEMS_OF_A_STEP = 16;

    /** Tests sleep and print as they always do. */
    static volatile boolean runsTests;
    static volatile Recorder recorder;
    static long stepsLeft = Long.MAX_VALUE;
    static int mostDepth = Integer.MAX_VALUE;
    static int deepest;
    static int deepestOfAll;
    static boolean entered;
    static boolean exited;
    static boolean overflowed;
    static boolean marksPaths;
    static boolean tookNewPath;
    static boolean[] paths = new boolean[1 << 15];
    private static volatile long starts;
    private static boolean candidate;
    private static int depth;
    private static int previous;
    private static boolean isRecursing;

    private Hook() {
    }

    static void choose(boolean ofCandidate) {
        candidate = ofCandidate;
    }

    /** Each changed method starts by asking this. */
    public static boolean isCandidate() {
        entered = true;
        return candidate;
    }

    static void start(long steps) {
        stepsLeft = steps;
        previous = depth = deepest = 0;
        entered = exited = overflowed = isRecursing = false;
        starts++;
    }

    /** This changes as long as the project's code takes steps. */
    static long progress() {
        return (starts << 32) + stepsLeft;
    }

    public static void enter(int subject, Object receiver, Object[] arguments) {
        Recorder listening = isRecursing ? null : recorder;
        isRecursing = false;
        if (listening != null) {
            listening.record(subject, receiver, arguments);
        }
    }

    /** A right body may loop where the true one recurses, so inner calls must not count among a test's calls. */
    public static void recursing() {
        isRecursing = true;
    }

    public static void count(int steps) {
        if ((stepsLeft -= steps) < 0) {
            stepsLeft = -1;
            throw new Stop();
        }
    }

    public static void allocate(int length) {
        count(Math.max(0, length) / ITEMS_OF_A_STEP);
    }

    public static void descend() {
        if (depth == deepest) {
            if (!runsTests && depth >= (candidate ? mostDepth : mostDepth / ROOM_FOR_THE_CANDIDATE)) {
                throw new StackOverflowError();
            }
            deepestOfAll = Math.max(deepestOfAll, ++deepest);
        }
        depth++;
    }

    public static void ascend() {
        depth--;
    }

    public static void exit(int code) {
        exited = true;
        throw new Stop();
    }

    public static void exit(Runtime runtime, int code) {
        exit(code);
    }

    public static void sleep(long millis) throws InterruptedException {
        if (runsTests || millis < 0) {
            Thread.sleep(millis);
        } else {
            count((int) Math.min(millis, Integer.MAX_VALUE / STEPS_OF_A_MILLISECOND) * STEPS_OF_A_MILLISECOND);
        }
    }

    public static void sleep(TimeUnit unit, long time) throws InterruptedException {
        sleep(Math.max(0, unit.toMillis(time)));
    }

    public static PrintStream out() {
        return runsTests ? System.out : OUT;
    }

    public static void step(int place) {
        count(1);
        if (marksPaths) {
            tookNewPath |= !paths[place ^ previous];
            paths[place ^ previous] = true;
            previous = place >> 1;
        }
    }

    public static int add(int a, int b) {
        return narrow((long) a + b);
    }

    public static int subtract(int a, int b) {
        return narrow((long) a - b);
    }

    public static int multiply(int a, int b) {
        return narrow((long) a * b);
    }

    public static long add(long a, long b) {
        return check(a + b, (double) a + b);
    }

    public static long subtract(long a, long b) {
        return check(a - b, (double) a - b);
    }

    public static long multiply(long a, long b) {
        return check(a * b, (double) a * b);
    }

    private static int narrow(long exact) {
        overflowed |= exact != (int) exact;
        return (int) exact;
    }

    private static long check(long result, double nearly) {
        overflowed |= Math.abs(nearly) >= 0x1p63;
        return result;
    }
}
