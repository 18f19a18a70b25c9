package methodgen;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

/** Looks for a call on which the two bodies differ: among the recorded ones, and then among their neighbours. */
final class Search implements Runnable {
    static final long STEPS_OF_A_TEST = 50_000_000;
    private static final long WORK = 1_600_000;
    private static final long WORK_ON_EXTREMES = WORK / 20;
    private static final long WORK_ON_A_SIMPLER_WITNESS = WORK / 4;
    private static final long MOST_NANOS = 2_000_000_000L;
    private static final int REPEATS = 12;

    /** Each finding is simpler than the one before. */
    final List<Map<String, Object>> findings = new CopyOnWriteArrayList<>();
    volatile int compared;
    /** This says why the calls that agreed are not enough to call the bodies the same. */
    volatile String doubt;
    volatile long lastSignOfLife = System.nanoTime();
    private final Recorder recorder;
    private final Recipes recipes = new Recipes();
    private final Neighbours neighbours;
    private final Map<Subject, Promises> promises = new HashMap<>();
    private final long start = System.nanoTime();
    private long work;
    private long budget = WORK;
    private Trial simplest;

    Search(Recorder recorder, Map<String, Object> request) {
        this.recorder = recorder;
        neighbours = new Neighbours(request, recipes);
    }

    @Override
    public void run() {
        for (Call call : recorder.calls.values()) {
            if (work < 2 * WORK && !isLate()) {
                call.truth = compare(Trial.recorded(call), true);
            }
        }
        List<Trial> seeds = seeds();
        recorder.subjects.forEach(subject -> promises.put(subject, new Promises(subject)));
        work = 0;
        budget = findings.isEmpty() ? WORK : WORK_ON_A_SIMPLER_WITNESS;
        Hook.paths = new boolean[Hook.paths.length];
        explore(seeds);
    }

    /** The callers of a private method keep to conditions that nobody has written down, so only their calls vary. */
    private List<Trial> seeds() {
        List<Trial> seeds = new ArrayList<>();
        Hook.candidate = false;
        for (Call call : recorder.calls.values()) {
            Hook.start(STEPS_OF_A_TEST);
            try {
                if (call.truth != null && call.truth.ended && !call.subject.isPrivate() && !isLate()) {
                    call.written = recipes.of(call);
                    neighbours.learn(call.written);
                    seeds.add(new Trial(call, call.written, 0));
                }
            } catch (RuntimeException unreadable) {
                continue;
            }
        }
        return seeds;
    }

    private void explore(List<Trial> seeds) {
        List<Trial> explorers = new ArrayList<>();
        Set<Long> tried = new HashSet<>();
        for (int at = 0; !seeds.isEmpty() && work < budget && !isLate(); at++) {
            neighbours.scalars.triesExtremes = findings.isEmpty() && work > WORK - WORK_ON_EXTREMES;
            List<Trial> pool = at % 3 == 0 || explorers.isEmpty() ? seeds : explorers;
            Trial parent = simplest != null && simplest.base.written != null && at % 4 != 0 ? simplest : neighbours.any(pool);
            Trial trial = at < seeds.size() && work < WORK / 4 ? seeds.get(at) : neighbours.of(parent);
            work += 30 + trial.size;
            Hook.tookNewPath = false;
            long hash = Input.hashOf(trial.inputs, trial.base.statics.hash + 31 * trial.earlier
                    + recorder.subjects.indexOf(trial.base.subject));
            if (tried.add(hash) && compare(trial, false).ended && Hook.tookNewPath) {
                explorers.add(trial);
            }
        }
    }

    private boolean isLate() {
        lastSignOfLife = System.nanoTime();
        return lastSignOfLife - start > MOST_NANOS;
    }

    private Outcome compare(Trial trial, boolean isRecorded) {
        long steps = isRecorded ? STEPS_OF_A_TEST : 20_000 + 10 * trial.base.truth.steps;
        Outcome truth = run(trial, false, steps, false);
        if (!truth.isMeant() || !isRecorded && !isPromised(trial, truth)) {
            return truth;
        }
        long allowed = 500_000 + 100 * truth.steps;
        Outcome other = run(trial, true, allowed, false);
        if (other.ran && !other.ended && trial.scale < 1000) {
            doubt = "the body did not finish on a call that the true body finished";
        }
        // A mix of two calls can put a value of another type into a generic class, where only one body may notice.
        if (!other.ended || other.thrown instanceof ClassCastException && !isRecorded) {
            return truth;
        }
        compared++;
        if (truth.hash != other.hash && (simplest == null || costOf(trial) < costOf(simplest))) {
            look(trial, allowed, isRecorded);
        }
        return truth;
    }

    /** Outside its preconditions, and where its arithmetic overflows, a method promises only what it throws. */
    private boolean isPromised(Trial trial, Outcome truth) {
        return (!truth.overflowed || trial.base.truth.overflowed)
                && (truth.thrown != null || promises.get(trial.base.subject).areMetBy(trial));
    }

    private void look(Trial trial, long steps, boolean isRecorded) {
        View truth = run(trial, false, steps, true).view;
        View other = run(trial, true, steps, true).view;
        View result = truth == null ? null : truth.parts.get("result");
        if (result != null && result.form == View.Form.OBJECT && result.parts.isEmpty() && result.text.endsWith("Lambda")) {
            doubt = "the method returns a function, which is not called";
        }
        Difference seen = Difference.find(truth, truth, other, trial.scale);
        if (seen == null || Difference.ignoresOrder && seen.expected.expression.matches("result|again")
                && seen.mayBeATie(trial)) {
            return;
        }
        Difference first = Difference.find(truth, run(trial, false, steps, true).view, other, trial.scale);
        for (int round = 0; first != null && round < (findings.isEmpty() ? REPEATS : 2); round++) {
            View again = run(trial, true, steps, true).view;
            Difference next = Difference.find(truth, run(trial, false, steps, true).view, again, trial.scale);
            first = next != null && next.expected == first.expected ? first : null;
        }
        if (first == null) {
            compared--;
            doubt = isRecorded ? "the true body does not repeat itself, as with a clock or random numbers" : doubt;
        } else {
            budget = findings.isEmpty() ? work + WORK_ON_A_SIMPLER_WITNESS : budget;
            simplest = trial;
            findings.add(Source.describe(trial, first));
        }
    }

    /** A reader prefers a call that can be written as Java, and then a short one. */
    private static long costOf(Trial trial) {
        long cost = trial.base.subject.isPrivate() ? 1_000_000 : 20 * trial.earlier;
        for (Input input : trial.inputs) {
            cost += input.parts().mapToLong(part -> part.form == Input.Form.LIVE ? 1000 + part.call.state.size
                    : 3 + String.valueOf(part.value).length()).sum();
        }
        return cost;
    }

    private Outcome run(Trial trial, boolean ofCandidate, long steps, boolean looks) {
        Outcome outcome = new Outcome(trial, ofCandidate, steps, looks);
        work += outcome.work;
        lastSignOfLife = System.nanoTime();
        return outcome;
    }
}
