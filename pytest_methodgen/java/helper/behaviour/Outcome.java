package methodgen;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** What one body did with one trial. */
final class Outcome {
    private static final long STEPS_TO_LOOK = 200_000;
    private static final Class<?>[] RAISED_BY_THE_JVM = {NullPointerException.class, ArrayIndexOutOfBoundsException.class,
        ClassCastException.class, ArithmeticException.class, NegativeArraySizeException.class, ArrayStoreException.class};

    /** This is false if the inputs could not be made, or the call never reached the method. */
    boolean ran;
    /** This is false if the body used up its steps, its stack or the heap. */
    boolean ended;
    boolean overflowed;
    Throwable thrown;
    long hash;
    long steps;
    /** The work is counted and not timed, so that a search goes as far on a slow machine as on a fast one. */
    long work;
    /** This is null unless it was asked for. */
    View view;

    Outcome(Trial trial, boolean ofCandidate, long mostSteps, boolean looks) {
        Subject subject = trial.base.subject;
        Hook.candidate = ofCandidate;
        Hook.start(mostSteps);
        work = 20 + 2 * trial.size + trial.calls.stream().mapToInt(call -> call.state.size + call.statics.size).sum();
        Object[] slots;
        Object result = null;
        try {
            slots = trial.prepare();
            work += (mostSteps - Hook.stepsLeft) / 30;
            Hook.start(mostSteps);
            try {
                result = subject.invoke(slots);
            } catch (InvocationTargetException wrapped) {
                thrown = wrapped.getCause();
                work += 20;
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError | VirtualMachineError unfit) {
            work += 50 + (mostSteps - Hook.stepsLeft) / 30;
            return;
        }
        ran = Hook.entered;
        ended = Hook.stepsLeft >= 0 && !(thrown instanceof VirtualMachineError || thrown instanceof LinkageError);
        overflowed = Hook.overflowed;
        steps = mostSteps - Hook.stepsLeft;
        work += steps / 30 + (thrown instanceof VirtualMachineError ? 5000 : 0);
        if (ran && ended) {
            Snapshot after = Snapshot.of(result, slots);
            Snapshot statics = Snapshot.ofStatics(subject.owner);
            hash = thrown != null ? thrown.getClass().hashCode() : after.isTooLarge() ? System.nanoTime()
                    : after.hash * 31 + statics.hash;
            work += 2 * (after.size + statics.size);
            Hook.start(STEPS_TO_LOOK + 2 * steps);
            Observer observer = looks ? new Observer(after, statics) : null;
            view = !looks ? null : thrown != null ? View.ofThrown("", thrown) : observer.look(subject, slots, result);
            work += looks ? 5 * observer.count + (STEPS_TO_LOOK + 2 * steps - Hook.stepsLeft) / 30 : 0;
        }
        Thread.interrupted();
    }

    /** Tells whether the outcome is one that a caller may count on, and no accident of how the body is written. */
    boolean isMeant() {
        if (thrown == null || !ran || !ended) {
            return ran && ended;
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
