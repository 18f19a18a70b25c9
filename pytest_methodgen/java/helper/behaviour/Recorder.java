package methodgen;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;

/** Records the distinct calls that tests make of the subjects, as far as those can be made again. */
final class Recorder implements TestExecutionListener {
    private static final int MOST_CALLS = 400;
    private static final int MOST_OF_ONE_TEST = 120;
    private static final int MOST_OBJECTS = 150_000;
    private static final int ENOUGH_TESTS = 200;

    final List<Subject> subjects = new ArrayList<>();
    final Map<String, Call> calls = new LinkedHashMap<>();
    /** This says why the last call that was left out was. */
    String obstacle;
    private final Set<String> wanted;
    private final Set<List<Object>> seen = new HashSet<>();
    private final Map<String, Integer> counts = new HashMap<>();
    private final Map<String, Integer> keptOfTest = new HashMap<>();
    private String place = "";
    private String test = "";
    private int objects;
    private int tests;

    /** With {@code wanted}, only the calls with those keys are recorded. */
    Recorder(List<Map<String, Object>> facts, Set<String> wanted) throws ReflectiveOperationException {
        this.wanted = wanted;
        for (Map<String, Object> one : facts) {
            subjects.add(new Subject(one));
        }
    }

    @Override
    public synchronized void executionStarted(TestIdentifier started) {
        place = started.getUniqueId();
        tests += started.isTest() ? 1 : 0;
        Object source = started.getSource().orElse(null);
        if (source instanceof MethodSource) {
            test = ((MethodSource) source).getClassName() + "#" + ((MethodSource) source).getMethodName();
        } else if (source instanceof ClassSource) {
            test = ((ClassSource) source).getClassName();
        }
    }

    @Override
    public synchronized void executionFinished(TestIdentifier finished, TestExecutionResult result) {
        place = finished.getUniqueId() + "/after";
        test = test.replaceAll("#.*", "");
    }

    /** Tells whether further tests are worth running. */
    synchronized boolean wantsMore(boolean hasWorkLeft) {
        return wanted != null ? calls.size() < wanted.size() : !isFull() && (calls.isEmpty() || hasWorkLeft && tests < ENOUGH_TESTS);
    }

    private boolean isFull() {
        return calls.size() >= MOST_CALLS || objects > MOST_OBJECTS;
    }

    /** No caller can see what a private method does, except through the methods that lead to it. */
    synchronized void record(int index, Object receiver, Object[] arguments) {
        if (wanted == null && subjects.get(index).isPrivate()) {
            obstacle = obstacle != null ? obstacle : "the method is private, and the tests call no method that leads to it";
            return;
        } else if (wanted == null && (isFull() || keptOfTest.getOrDefault(test, 0) >= MOST_OF_ONE_TEST)) {
            return;
        }
        int number = counts.merge(place + " " + index, 1, Integer::sum);
        String key = number > 2 * MOST_OF_ONE_TEST ? null : place + " " + index + " " + number;
        if (key == null || wanted != null && !wanted.contains(key)) {
            return;
        }
        Object[] slots = new Object[arguments.length + 1];
        slots[0] = receiver;
        System.arraycopy(arguments, 0, slots, 1, arguments.length);
        Call call = new Call(key, test, subjects.get(index), slots);
        objects += 10 + call.state.size + call.statics.size;
        if (wanted == null && seen.contains(Arrays.asList(index, call.state.hash, call.statics.hash))) {
            return;
        }
        String problem = obstacleOf(call);
        obstacle = problem == null ? obstacle : problem;
        if (problem == null) {
            seen.add(Arrays.asList(index, call.state.hash, call.statics.hash));
            keptOfTest.merge(test, 1, Integer::sum);
            calls.put(key, call);
            call.subject.calls.add(call);
            if (wanted != null && !wantsMore(true)) {
                Hook.stepsLeft = Math.min(Hook.stepsLeft, Search.STEPS_OF_A_TEST);
            }
        }
    }

    private static String obstacleOf(Call call) {
        if (!call.subject.canBeCalled()) {
            return "the constructor of an abstract class or an enum cannot be called alone";
        } else if (holdsAMock(call.state) || holdsAMock(call.statics)) {
            return "the tests' calls hold a mock, which does not behave as the real object does";
        } else if (call.state.foreign != null) {
            String name = call.state.foreign.getName();
            return "the tests' calls hold a " + (name.contains("$Proxy") ? "proxy" : name.replaceAll("\\$\\$.*", ""))
                    + ", whose state cannot be put back";
        } else if (call.state.isTooLarge()) {
            return "the tests' calls hold too many objects";
        }
        boolean isHalfMade = !Shape.of(call.subject.owner).statics().isEmpty() && Arrays.stream(new Throwable().getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("<clinit>")
                && frame.getClassName().equals(call.subject.owner.getName()));
        if (isHalfMade) {
            call.statics.forget();
        }
        return null;
    }

    /** Mockito's inline mocks are of the real class, so only Mockito can tell them. */
    private static boolean holdsAMock(Snapshot state) {
        Class<?> mockito = SystemLoader.project.find("org.mockito.Mockito");
        try {
            for (Object object : mockito == null ? new ArrayList<>() : state.objects) {
                Object details = Shape.of(mockito).method("mockingDetails", Object.class).invoke(null, object);
                if ((Boolean) SpringContexts.call(details, "isMock")) {
                    return true;
                }
            }
            return state.foreign != null && state.foreign.getName().contains("Mockito");
        } catch (ReflectiveOperationException unknown) {
            return true;
        }
    }
}
