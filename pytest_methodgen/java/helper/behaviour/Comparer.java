package methodgen;

import java.io.File;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.junit.platform.launcher.TestExecutionListener;

/** Compares two bodies in the classes that {@code Twin} has made, each time in a new loader. It gives no verdict. */
public final class Comparer {
    private static final long PATIENCE_NANOS = 3_000_000_000L;

    private final Runner runner = new Runner();
    private boolean isClean = true;

    public static void main(String[] args) throws IOException {
        Channel.serve(args, new Comparer()::answer);
    }

    private Map<String, Object> answer(Map<String, Object> request, Channel channel) throws Exception {
        String op = Json.get(request, "op");
        if (op.equals("setup")) {
            return runner.setUp(request);
        }
        Scalars.home = Json.get(request, "package");
        Difference.ignoresOrder = Json.get(request, "ignores_order");
        Shape.mainFolders = new ArrayList<>();
        for (String folder : Json.<List<String>>get(request, "main_folders")) {
            Shape.mainFolders.add(new File(folder).toPath().toUri().toURL().toString());
        }
        Map<String, Object> reply = op.equals("search") ? search(request) : op.equals("replay") ? replay(request)
                : Json.object("true_body", passes(request, false), "candidate", passes(request, true));
        reply.put("clean", isClean);
        return reply;
    }

    private Map<String, Object> search(Map<String, Object> request) throws Exception {
        Recorder recorder = record(request, false, null);
        Search search = new Search(recorder, request);
        boolean ended = onOwnThread(Executors.callable(search, true),
                () -> System.nanoTime() - search.lastSignOfLife < PATIENCE_NANOS) != null;
        isClean &= ended && release();
        return Json.object("findings", search.findings, "compared", search.compared, "recorded", recorder.calls.size(),
                "obstacle", recorder.obstacle, "doubt", search.doubt, "ended", ended);
    }

    /** Each body builds the objects itself, so a private field that the two use in different ways shows nothing. */
    private Map<String, Object> replay(Map<String, Object> request) throws Exception {
        Map<String, Object> wanted = Json.get(request, "trial");
        List<View> views = new ArrayList<>();
        Map<String, Object> finding = null;
        for (boolean ofCandidate : new boolean[] {true, false}) {
            Recorder recorder = record(request, ofCandidate, new HashSet<>(Json.<List<String>>get(wanted, "calls")));
            try {
                finding = onOwnThread(() -> replay(Trial.fromJson(wanted, recorder.calls), ofCandidate, views), () -> true);
            } catch (ExecutionException notRecordedAgain) {
                finding = null;
            }
            isClean &= release();
        }
        return Json.object("finding", finding);
    }

    private static Map<String, Object> replay(Trial trial, boolean ofCandidate, List<View> views) {
        for (int round = 0; round < (ofCandidate ? 1 : 2); round++) {
            views.add(new Outcome(trial, ofCandidate, Search.STEPS_OF_A_TEST, true).view);
        }
        Difference found = views.size() < 3 ? null : Difference.find(views.get(1), views.get(2), views.get(0), trial.scale);
        return found == null ? null : Source.describe(trial, found);
    }

    private boolean passes(Map<String, Object> request, boolean ofCandidate) throws Exception {
        Results results = new Results(new HashSet<>(), new HashSet<>(), false, null, false);
        SystemLoader.project = runner.newLoader(false);
        launch(request, ofCandidate, results);
        isClean &= release();
        return results.passed > 0 && results.failure == null;
    }

    private Recorder record(Map<String, Object> request, boolean ofCandidate, Set<String> wanted) throws Exception {
        SystemLoader.project = runner.newLoader(false);
        Recorder recorder = new Recorder(Json.get(request, "subjects"), wanted);
        Hook.recorder = recorder;
        try {
            launch(request, ofCandidate, recorder);
        } finally {
            Hook.recorder = null;
        }
        return recorder;
    }

    private void launch(Map<String, Object> request, boolean ofCandidate, TestExecutionListener listener) throws Exception {
        Hook.candidate = ofCandidate;
        Hook.start(Long.MAX_VALUE);
        try {
            onOwnThread(Executors.callable(() -> runner.execute(request, listener)), () -> true);
        } catch (ExecutionException stopped) {
            return; // The listener has what the tests showed until then.
        }
    }

    private boolean release() throws Exception {
        return Json.get(runner.release(false), "clean");
    }

    /** Gives null if the work is still running when {@code isAlive} turns false. */
    private static <T> T onOwnThread(Callable<T> work, BooleanSupplier isAlive) throws InterruptedException, ExecutionException {
        FutureTask<T> task = new FutureTask<>(work);
        Thread thread = new Thread(task, "main");
        thread.setContextClassLoader(SystemLoader.project);
        thread.start();
        while (isAlive.getAsBoolean()) {
            try {
                return task.get(100, TimeUnit.MILLISECONDS);
            } catch (TimeoutException running) {
                continue;
            }
        }
        return null;
    }
}
