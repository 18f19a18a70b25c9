package methodgen;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** What one body did with one trial. */
final class Outcome {
    private static final long STEPS_TO_LOOK = 200_000;
    private static final Class<?>[] RAISED_BY_THE_JVM = {NullPointerException.class, ArrayIndexOutOfBoundsException.class,
        ClassCastException.class, ArithmeticException.class, NegativeArraySizeException.class, ArrayStoreException.class};

    /** This is true while the candidate is in the call that a trial is about. */
    static volatile boolean isInTheCandidate;

    /** This is false if the inputs could not be made, or the call never reached the method. */
    boolean ran;
    /** This is false if the body used up its steps or the heap. */
    boolean ended;
    boolean exited;
    boolean overflowed;
    Throwable thrown;
    /** Calls that throw alike, return the same argument or return equal scalars have the same label. */
    String label;
    long hash;
    long steps;
    long work;
    /** This is null unless it was asked for. */
    View view;
    /** This is true if the view has the result, and had the steps to look at the rest. */
    boolean isReadable;

    Outcome(Trial trial, boolean ofCandidate, long mostSteps, boolean looks) {
        Subject subject = trial.base.subject;
        Hook.choose(ofCandidate);
        Hook.marksPaths = !looks;
        Hook.start(mostSteps);
        work = 20 + 2 * trial.size + trial.calls.stream().mapToInt(call -> call.state.size + call.statics.size).sum();
        Object[] slots;
        Object result = null;
        try {
            slots = trial.prepare();
            work += workSinceStart(mostSteps, ofCandidate);
            Hook.start(mostSteps);
            Hook.PRINTED.reset();
            isInTheCandidate = ofCandidate;
            try {
                result = subject.invoke(slots);
            } catch (InvocationTargetException wrapped) {
                thrown = wrapped.getCause();
                work += 20;
            } finally {
                isInTheCandidate = false;
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError | Hook.Stop unfit) {
            work += 50 + workSinceStart(mostSteps, ofCandidate);
            return;
        }
        ran = Hook.entered;
        exited = Hook.exited;
        ended = exited || Hook.stepsLeft >= 0 && !(thrown instanceof OutOfMemoryError);
        overflowed = Hook.overflowed;
        steps = mostSteps - Hook.stepsLeft;
        work += workSinceStart(mostSteps, ofCandidate) + (thrown instanceof VirtualMachineError ? 5000 : 0);
        label = thrown != null ? thrown.getClass().getName() : labelOf(result, slots);
        if (ran && (exited || !ended)) {
            view = exited ? View.exited() : View.unfinished();
        } else if (ran) {
            observe(subject, slots, result, looks);
        }
        Thread.interrupted();
    }

    private static String labelOf(Object result, Object[] slots) {
        if (result == null || !Scalars.isScalar(result)) {
            return result == null ? "null" : "an object";
        }
        int slot = Arrays.asList(slots).indexOf(result);
        return slot >= 0 ? "argument " + slot : "=" + (result instanceof Enum ? ((Enum<?>) result).name() : result);
    }

    /** The steps of a slow candidate are cheaper, or it could cut the search short. */
    private static long workSinceStart(long mostSteps, boolean ofCandidate) {
        long steps = mostSteps - Hook.stepsLeft;
        return (ofCandidate ? Math.min(steps / 30, 4000 + steps / 1000) : steps / 30) + Hook.deepest / 2;
    }

    private void observe(Subject subject, Object[] slots, Object result, boolean looks) {
        String printed = Hook.PRINTED.toString();
        Snapshot after = Snapshot.of(result, slots, printed);
        Snapshot statics = Snapshot.ofStatics(subject.owner);
        // A state that is too large to hash must be looked at.
        hash = thrown != null ? thrown.getClass().getName().hashCode() : after.isTooLarge() ? (Hook.isCandidate() ? 1 : 2)
                : after.hash * 31 + statics.hash;
        work += 2 * (after.size + statics.size);
        if (looks) {
            long mostSteps = STEPS_TO_LOOK + 2 * steps;
            Hook.start(mostSteps);
            Observer observer = new Observer(after, statics);
            view = thrown != null ? View.ofThrown("", thrown) : observer.look(subject, slots, result, printed);
            isReadable = observer.hadTheSteps && view.parts.getOrDefault("result", view).form != View.Form.UNKNOWN;
            work += 5 * observer.count + workSinceStart(mostSteps, Hook.isCandidate());
        }
    }

    /** Tells whether the outcome is one that a caller may count on, and no accident of how the body is written. */
    boolean isMeant() {
        if (thrown == null || !ran || !ended || exited) {
            return ran && ended && !exited;
        }
        StackTraceElement[] frames = thrown.getStackTrace();
        int at = 0;
        while (at < frames.length && frames[at].getClassName().equals("java.util.Objects")) {
            at++;
        }
        boolean mayBeTheJvms = Arrays.asList(RAISED_BY_THE_JVM).contains(thrown.getClass()) && at == 0;
        return !(thrown instanceof Error) && !mayBeTheJvms && at < frames.length && isMain(frames[at].getClassName());
    }

    private static boolean isMain(String name) {
        Class<?> type = SystemLoader.project.find(name);
        return type != null && Shape.of(type).isMain;
    }
}
