package methodgen;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/**
 * What one launch showed. A survey notes every test, and the methods that each unit entered; a unit is a test method
 * with all its invocations. Otherwise the launch ends at the first test that does not pass.
 */
final class Results implements TestExecutionListener {
    /** The one kind of error that JUnit lets out of a listener, and so the one way to stop every version of it. */
    static final class Stop extends OutOfMemoryError {
        private static final long serialVersionUID = 1;
    }

    private static final class Place {
        final String owner;
        final String method;
        final String unit;

        Place(String owner, String method, String unit) {
            this.owner = owner;
            this.method = method;
            this.unit = unit;
        }
    }

    final List<Object> tests = new ArrayList<>();
    final List<Object> units = new ArrayList<>();
    final Set<Integer> enteredOutsideUnits = new TreeSet<>();
    /** The units that left something for later ones. Only a launch that watches each unit notes them. */
    final Set<String> changers = new TreeSet<>();
    int passed;
    /** Only a watched loader notes the locations that the launch touched, and those that it left changed. */
    final Set<String> accessed = new TreeSet<>();
    final Set<String> written = new TreeSet<>();
    Map<String, Object> failure;

    private final Map<String, Place> places = new HashMap<>();
    private final Set<String> ignored;
    private final Set<String> mayAbort;
    private final boolean survey;
    private final LoaderState state;
    private final boolean watchesEachUnit;
    private long unitStart;
    private LoaderState.Snapshot first;
    private LoaderState.Snapshot previous;

    Results(Set<String> ignored, Set<String> mayAbort, boolean survey, LoaderState state, boolean watchesEachUnit) {
        this.state = state;
        this.watchesEachUnit = watchesEachUnit;
        this.ignored = ignored;
        this.mayAbort = mayAbort;
        this.survey = survey;
    }

    @Override
    public synchronized void executionStarted(TestIdentifier test) {
        if (failure != null) {
            throw new Stop();
        }
        if (!test.getUniqueId().equals(place(test).unit)) {
            return;
        }
        if (state != null) {
            state.adoptNewContexts();
        }
        // What comes before the first unit is the class's set-up, which runs for any choice of units.
        if (watchesEachUnit && takeChange() && unitStart != 0) {
            changers.add(test.getUniqueId());
        }
        enteredOutsideUnits.addAll(Probes.takeEntered());
        unitStart = System.nanoTime();
    }

    @Override
    public synchronized void executionFinished(TestIdentifier test, TestExecutionResult result) {
        Place place = place(test);
        boolean good = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
        if (survey) {
            if (test.isTest() || !good) {
                tests.add(describe(test, result));
            }
            if (test.getUniqueId().equals(place.unit)) {
                units.add(Json.object("id", place.unit, "owner", place.owner, "method", place.method,
                        "seconds", (System.nanoTime() - unitStart) / 1e9, "entered", Probes.takeEntered()));
            }
        } else if (failure == null && !ignored.contains(test.getUniqueId())) {
            // Where an assumption also fails for the true body, the count of passes decides.
            boolean excused = result.getStatus() == TestExecutionResult.Status.ABORTED
                    && mayAbort.contains(place.unit == null ? test.getUniqueId() : place.unit);
            if (!good && !excused) {
                failure = describe(test, result);
            } else if (good && test.isTest()) {
                passed++;
            }
        }
        if (state != null && test.getUniqueId().equals(place.unit)) {
            state.testEnded();
        }
        if (watchesEachUnit && test.getUniqueId().equals(place.unit) && takeChange()) {
            changers.add(place.unit);
        }
    }

    synchronized void start() {
        first = state == null ? null : state.start();
        previous = first;
    }

    synchronized void finish() {
        if (state != null) {
            written.addAll(state.writtenBetween(first, state.snapshot()));
            accessed.addAll(state.accessedSince(first));
        }
    }

    /** Tells whether any state may have changed since the last call. */
    private boolean takeChange() {
        LoaderState.Snapshot before = previous;
        previous = state.snapshot();
        return !state.writtenBetween(before, previous).isEmpty();
    }

    private Place place(TestIdentifier test) {
        return places.computeIfAbsent(test.getUniqueId(), id -> {
            Place outer = test.getParentId().map(places::get).orElse(new Place("", "", null));
            Object source = test.getSource().orElse(null);
            if (outer.unit != null) {
                return outer;
            }
            if (source instanceof MethodSource) {
                return new Place(((MethodSource) source).getClassName(), ((MethodSource) source).getMethodName(), id);
            }
            String owner = source instanceof ClassSource ? ((ClassSource) source).getClassName() : outer.owner;
            return new Place(owner, "", test.isTest() ? id : null);
        });
    }

    private Map<String, Object> describe(TestIdentifier test, TestExecutionResult result) {
        Place place = place(test);
        return Json.object("id", test.getUniqueId(), "unit", place.unit, "owner", place.owner, "method", place.method,
                "names", Arrays.asList(test.getLegacyReportingName(), test.getDisplayName()),
                "status", result.getStatus(), "message", result.getThrowable().map(Results::message).orElse(""));
    }

    /** Generated code may define the exception, so even asking for its message can fail. */
    static String message(Throwable thrown) {
        try {
            String text = thrown instanceof AssertionError && thrown.getMessage() != null && !thrown.getMessage().isEmpty()
                    ? thrown.getMessage() : thrown.toString();
            Throwable root = thrown;
            for (int depth = 0; depth < 20 && root.getCause() != null; depth++) {
                root = root.getCause();
            }
            text += root == thrown || thrown instanceof AssertionError || text.contains(root.toString()) ? "" : ", caused by " + root;
            return text.substring(0, Math.min(text.length(), 1000));
        } catch (RuntimeException | Error e) {
            return thrown.getClass().getName();
        }
    }
}
