package methodgen;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import org.junit.platform.launcher.TestExecutionListener;

/** Compares two bodies in the classes that {@code Twin} has made, each time in a new loader. It gives no verdict. */
public final class Comparer {
    private static final int FIRST_TESTS = 5;
    private static final long STEPS_OF_THE_TESTS = 5_000_000;

    private final Runner runner = new Runner();
    private Meter meter;
    private boolean isClean = true;

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        fixTheOrderOfImmutableSets();
        Channel.serve(args, new Comparer()::answer);
    }

    /** Each JVM draws its own order for {@code Set.of} and {@code Map.of}, which would lead to other neighbours. */
    private static void fixTheOrderOfImmutableSets() throws ReflectiveOperationException {
        Field salt;
        try {
            salt = Class.forName("java.util.ImmutableCollections").getDeclaredField("SALT32L");
        } catch (ClassNotFoundException | NoSuchFieldException olderJdk) {
            return;
        }
        Field instance = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        instance.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) instance.get(null);
        Field reverse = salt.getDeclaringClass().getDeclaredField("REVERSE");
        unsafe.putLong(unsafe.staticFieldBase(salt), unsafe.staticFieldOffset(salt), 0);
        unsafe.putBoolean(unsafe.staticFieldBase(reverse), unsafe.staticFieldOffset(reverse), false);
    }

    private Map<String, Object> answer(Map<String, Object> request, Channel channel) throws Exception {
        String op = Json.get(request, "op");
        if (op.equals("setup")) {
            meter = new Meter(Bytecode.helper("Metering", Json.get(request, "bytecode_jars")));
            Agent.instrumentation.addTransformer(meter);
            return runner.setUp(request);
        }
        GuardSetup.arm(Agent.instrumentation, Json.get(request, "guard"));
        meter.folders = Json.get(request, "main_folders");
        meter.twins = Json.get(request, "twins");
        Scalars.home = Json.get(request, "package");
        Difference.ignoresOrder = Json.get(request, "ignores_order");
        Observer.oneSided = Json.get(request, "one_sided");
        Shape.mainFolders = new ArrayList<>();
        for (String folder : meter.folders) {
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
        if (Watchdog.finishes(search)) {
            isClean &= release();
        } else {
            isClean = false;
            Watchdog.onOwnThread(Executors.callable(search::abandon));
        }
        Map<String, Object> reply = search.toJson();
        reply.putAll(Json.object("recorded", recorder.calls.size(), "obstacle", recorder.obstacle));
        return reply;
    }

    /** Each body builds the objects itself, so a private field that the two use in different ways shows nothing. */
    private Map<String, Object> replay(Map<String, Object> request) throws Exception {
        Map<String, Object> wanted = Json.get(request, "trial");
        long steps = number(wanted, "steps", Search.STEPS_OF_A_TEST);
        long rounds = number(wanted, "rounds", 1);
        Hook.mostDepth = (int) number(wanted, "depth", Search.DEPTH);
        List<View> ofCandidate = new ArrayList<>();
        Map<String, Object> reply = Json.object("finding", null);
        for (boolean isCandidate : new boolean[] {true, false}) {
            Recorder recorder = record(request, isCandidate, new HashSet<>(Json.<List<String>>get(wanted, "calls")));
            Trial trial;
            try {
                trial = Watchdog.onOwnThread(() -> Trial.fromJson(wanted, recorder.calls));
            } catch (ExecutionException notRecordedAgain) {
                isClean &= release();
                return reply;
            }
            boolean finishes = Watchdog.finishes(() -> {
                List<View> views = isCandidate ? ofCandidate : new ArrayList<>();
                while (views.size() < rounds + (isCandidate ? 0 : 1)) {
                    views.add(new Outcome(trial, isCandidate, steps, true).view);
                }
                reply.put("finding", isCandidate ? null : findingAmong(trial, views, ofCandidate, wanted.get("where")));
            });
            if (!finishes && Outcome.isInTheCandidate) {
                ofCandidate.add(View.unfinished());
            }
            isClean &= release() && finishes;
        }
        return reply;
    }

    private static long number(Map<String, Object> json, String key, long otherwise) {
        return ((Number) json.getOrDefault(key, otherwise)).longValue();
    }

    /** A candidate that draws random numbers differs in several places, of which the search has seen one. */
    private static Map<String, Object> findingAmong(Trial trial, List<View> ofTruth, List<View> ofCandidate, Object where) {
        View expected = ofTruth.get(0);
        return ofCandidate.stream()
                .filter(actual -> ofTruth.stream().allMatch(control -> Difference.find(expected, control, actual, trial.scale) != null))
                .map(actual -> Difference.find(expected, ofTruth.get(1), actual, trial.scale))
                .min(Comparator.comparing(found -> !found.expected.expression.equals(where)))
                .map(found -> Source.describe(trial, found)).orElse(null);
    }

    private boolean passes(Map<String, Object> request, boolean ofCandidate) throws Exception {
        Results results = new Results(new HashSet<>(), new HashSet<>(), false, null, false);
        SystemLoader.project = runner.newLoader(true);
        launch(request, ofCandidate, Search.STEPS_OF_A_TEST, results);
        isClean &= release();
        return results.passed > 0 && results.failure == null;
    }

    /** Runs the tests in ever larger batches, until the recorder has enough. */
    private Recorder record(Map<String, Object> request, boolean ofCandidate, Set<String> wanted) throws Exception {
        SystemLoader.project = runner.newLoader(true);
        Recorder recorder = new Recorder(Json.get(request, "subjects"), wanted);
        List<String> units = Json.get(request, "units");
        long most = wanted == null ? Search.STEPS_OF_A_TEST : Long.MAX_VALUE;
        long used = 0;
        Hook.recorder = recorder;
        try {
            for (int from = 0, to = FIRST_TESTS; from < units.size() && recorder.wantsMore(used < STEPS_OF_THE_TESTS);
                    from = to, to *= 3) {
                Map<String, Object> batch = new HashMap<>(request);
                batch.put("units", units.subList(from, Math.min(to, units.size())));
                launch(batch, ofCandidate, most, recorder);
                used += most - Hook.stepsLeft;
            }
        } finally {
            Hook.recorder = null;
        }
        return recorder;
    }

    private void launch(Map<String, Object> request, boolean ofCandidate, long steps, TestExecutionListener listener)
            throws InterruptedException {
        Hook.choose(ofCandidate);
        Hook.start(steps);
        Hook.runsTests = true;
        try {
            Watchdog.onOwnThread(Executors.callable(() -> runner.execute(request, listener)));
        } catch (ExecutionException stopped) {
            return; // The listener has what the tests showed until then.
        } finally {
            Hook.runsTests = false;
        }
    }

    private boolean release() throws Exception {
        return Json.get(runner.release(false), "clean");
    }
}
