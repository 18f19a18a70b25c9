package methodgen;

/** What the classes from {@code Twin} call. */
public final class Hook {
    /** Thrown into a body that has used up its steps. */
    static final class OutOfSteps extends Error {
        private static final long serialVersionUID = 1;

        OutOfSteps() {
            super(null, null, false, false);
        }
    }

    public static boolean candidate;
    static volatile Recorder recorder;
    static long stepsLeft = Long.MAX_VALUE;
    static boolean entered;
    static boolean overflowed;
    static boolean tookNewPath;
    static boolean[] paths = new boolean[1 << 15];
    private static int previous;
    private static boolean isRecursing;

    private Hook() {
    }

    static void start(long steps) {
        stepsLeft = steps;
        previous = 0;
        entered = overflowed = isRecursing = false;
    }

    /** Subject 0 is the method itself, and the others lead to it. */
    public static void enter(int subject, Object receiver, Object[] arguments) {
        entered |= subject == 0;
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

    public static void step(int place) {
        if (--stepsLeft < 0) {
            throw new OutOfSteps();
        }
        tookNewPath |= !paths[place ^ previous];
        paths[place ^ previous] = true;
        previous = place >> 1;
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
