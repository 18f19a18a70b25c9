package methodgen;

import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Notices a call that takes no more steps: one that waits for ever, or loops inside a library. */
final class Watchdog {
    private static final long POLL_MILLIS = 250;
    private static final long PATIENCE_MILLIS = 10_000;
    /** This has room for the depth that {@code Hook} allows, so that the JIT has no say in where a stack ends. */
    private static final long STACK_BYTES = 32 << 20;

    private Watchdog() {
    }

    static <T> T onOwnThread(Callable<T> work) throws InterruptedException, ExecutionException {
        FutureTask<T> task = new FutureTask<>(work);
        start(task);
        return task.get();
    }

    /** Gives false if the work got stuck. Its thread's own time counts, so a busy machine does not shorten the wait. */
    static boolean finishes(Runnable work) throws InterruptedException, ExecutionException {
        FutureTask<Boolean> task = new FutureTask<>(work, true);
        Thread thread = start(task);
        long progress = -1;
        long used = 0;
        for (long stuck = 0; stuck < PATIENCE_MILLIS;) {
            try {
                return task.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
            } catch (TimeoutException running) {
                long now = ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()) / 1_000_000;
                boolean waits = now == used || thread.getState() != Thread.State.RUNNABLE;
                stuck = Hook.progress() != progress ? 0 : stuck + (waits ? POLL_MILLIS : now - used);
                progress = Hook.progress();
                used = now;
            }
        }
        return false;
    }

    private static Thread start(Runnable task) {
        Thread thread = new Thread(null, task, "main", STACK_BYTES);
        thread.setContextClassLoader(SystemLoader.project);
        thread.start();
        return thread;
    }
}
