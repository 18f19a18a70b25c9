package methodgen;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import methodgen.Tally.Result;

/**
 * Compares the two bodies on the recorded calls and then on their neighbours. Every limit is one of counted work, so
 * the search makes the same calls on any machine and at any load.
 */
final class Search implements Runnable {
    static final long STEPS_OF_A_TEST = 50_000_000;
    static final int DEPTH = 20_000;
    private static final long STEPS_OF_A_HANG = 100_000_000;
    private static final long WORK = 1_600_000;
    private static final long WORK_ON_EXTREMES = WORK / 20;
    private static final long WORK_ON_A_SIMPLER_CALL = WORK / 4;
    /** On an input beyond this size, a body that does not finish may just be slow. */
    private static final double SMALL = 100_000;
    private static final int REPEATS = 24;

    /** The last finding is the simplest. */
    private final List<Map<String, Object>> findings = new ArrayList<>();
    private final Tally tally = new Tally();
    private final TypicalCalls typical = new TypicalCalls();
    private final Recorder recorder;
    private final Recipes recipes = new Recipes();
    private final Neighbours neighbours;
    private final Map<Long, Result> tried = new HashMap<>();
    /** This says why the calls that agreed are not enough to call any body the same. */
    private String doubt;
    /** This says how the candidate kept us from comparing it. */
    private String evasion;
    private long work;
    private long unchargedWork;
    private long mostStepsOnATest;
    private boolean isSlowOnATest;
    private boolean truthVaries;
    private boolean candidateVaries;
    private boolean hangs;
    private Trial simplest;
    private Trial smallestUnfinished;
    /** These belong to the call that is being compared. */
    private Trial current;
    private Outcome truth;
    private boolean mayReadTheClock;

    Search(Recorder recorder, Map<String, Object> request) {
        this.recorder = recorder;
        neighbours = new Neighbours(request, recipes);
    }

    @Override
    public void run() {
        Hook.mostDepth = Integer.MAX_VALUE;
        Hook.deepestOfAll = 0;
        for (Call call : recorder.calls.values()) {
            call.earlierHash = work < WORK ? run(Trial.recorded(call), false, STEPS_OF_A_TEST, false).hash : null;
        }
        letTheClockTick();
        work = 0;
        for (Call call : recorder.calls.values()) {
            if (work < 2 * WORK) {
                tally.add(compare(Trial.recorded(call), 0), true);
                call.truth = truth;
            }
        }
        Hook.mostDepth = Math.max(DEPTH, Hook.ROOM_FOR_THE_CANDIDATE * Hook.deepestOfAll);
        List<Trial> seeds = seeds();
        explore(seeds);
        neighbours.scalars.triesExtremes = false;
        if (smallestUnfinished != null) {
            tellHangingFromSlow();
        }
        if (simplest != null && !seeds.isEmpty()) {
            simplify(seeds);
        }
    }

    /** Ends a search whose thread is stuck in a call. */
    void abandon() {
        if (Outcome.isInTheCandidate && current.base.truth != null && current.magnitudeOfChange() <= SMALL) {
            tally.add(Result.UNFINISHED, true);
            noteHang(current, STEPS_OF_A_HANG);
        } else if (Hook.isCandidate()) {
            evasion = "the body is too slow for one of the calls";
        } else {
            doubt = "the true body did not finish a call";
        }
    }

    Map<String, Object> toJson() {
        List<Boolean> reached = new ArrayList<>();
        recorder.subjects.forEach(one -> reached.add(one.calls.stream().anyMatch(call -> call.truth != null)));
        // Two bodies that both draw random numbers differ now and then.
        return Json.object("findings", truthVaries && candidateVaries ? new ArrayList<>() : findings,
                "compared", tally.distinct, "agreement", tally.agreement(hangs), "doubt", doubt,
                "typical_agreement", typical.agreement(),
                "reached", reached, "evasion", evasion != null ? evasion : tally.shortfall());
    }

    private List<Trial> seeds() {
        List<Trial> seeds = new ArrayList<>();
        Hook.choose(false);
        for (Call call : recorder.calls.values()) {
            Hook.start(STEPS_OF_A_TEST);
            try {
                if (call.truth != null && call.truth.ended) {
                    call.written = recipes.of(call);
                    neighbours.learn(call.written);
                    seeds.add(new Trial(call, call.written, 0));
                }
            } catch (RuntimeException | Hook.Stop unreadable) {
                continue;
            }
        }
        return seeds;
    }

    /** A difference does not steer this, so its calls are a fair sample for the agreement. */
    private void explore(List<Trial> seeds) {
        List<Trial> explorers = new ArrayList<>();
        Set<Long> ofTheTests = new HashSet<>();
        seeds.forEach(seed -> ofTheTests.add(hashOf(seed)));
        seeds.forEach(typical::learn);
        Hook.paths = new boolean[Hook.paths.length];
        work = 0;
        for (int at = 0; !seeds.isEmpty() && work < WORK; at++) {
            neighbours.scalars.triesExtremes = work > WORK - WORK_ON_EXTREMES;
            List<Trial> pool = at % 3 == 0 || explorers.isEmpty() ? seeds : explorers;
            Trial trial = at < seeds.size() && work < WORK / 4 ? seeds.get(at) : neighbours.of(neighbours.any(pool));
            Hook.tookNewPath = false;
            boolean isNew = !tried.containsKey(hashOf(trial));
            Result result = compareOnce(trial);
            if (!ofTheTests.contains(hashOf(trial))) {
                tally.add(result, isNew);
                if (isNew && result != Result.SKIPPED) {
                    typical.add(trial, truth, result == Result.AGREES);
                }
            }
            if (isNew && truth.ended && Hook.tookNewPath) {
                explorers.add(trial);
            }
        }
    }

    private void simplify(List<Trial> seeds) {
        work = 0;
        for (int at = 0; work < WORK_ON_A_SIMPLER_CALL; at++) {
            Trial trial = neighbours.of(simplest.base.written != null && at % 4 != 0 ? simplest : neighbours.any(seeds));
            work += 30 + trial.size;
            if (trial.cost() < simplest.cost()) {
                compareOnce(trial);
            }
        }
    }

    /** A slow body only just misses its limit on the smallest input that it misses it on. One that hangs misses any limit. */
    private void tellHangingFromSlow() {
        for (work = 0; work < WORK_ON_A_SIMPLER_CALL;) {
            Trial trial = neighbours.of(smallestUnfinished);
            work += 30 + trial.size;
            if (trial.magnitude() < smallestUnfinished.magnitude()) {
                compareOnce(trial);
            }
        }
        Trial trial = smallestUnfinished;
        if (compare(trial, STEPS_OF_A_HANG) == Result.UNFINISHED) {
            noteHang(trial, STEPS_OF_A_HANG + stepsOfTheCandidate());
        }
    }

    private void noteHang(Trial trial, long steps) {
        hangs = !isSlowOnATest;
        if (hangs) {
            View expected = run(trial, false, steps, true).view;
            findings.add(0, describe(trial, Difference.find(expected, expected, View.unfinished(), trial.scale), steps, 1));
        } else {
            evasion = "the body is too slow to tell whether it hangs";
        }
    }

    private long hashOf(Trial trial) {
        return Input.hashOf(trial.inputs, trial.base.statics.hash + 31 * trial.earlier
                + recorder.subjects.indexOf(trial.base.subject));
    }

    private Result compareOnce(Trial trial) {
        work += 30 + trial.size;
        return tried.computeIfAbsent(hashOf(trial), unused -> compare(trial, 0));
    }

    private Result compare(Trial trial, long moreSteps) {
        Outcome ofTheTest = trial.base.truth;
        boolean isRecorded = ofTheTest == null;
        current = trial;
        mayReadTheClock = false;
        truth = run(trial, false, isRecorded ? STEPS_OF_A_TEST : 20_000 + 10 * ofTheTest.steps, false);
        mayReadTheClock = isRecorded && trial.base.earlierHash != null && trial.base.earlierHash != truth.hash;
        if (!truth.isMeant() || !isRecorded && truth.overflowed && !ofTheTest.overflowed) {
            return Result.SKIPPED;
        }
        long steps = moreSteps + (isRecorded ? STEPS_OF_A_TEST + 10 * truth.steps : stepsOfTheCandidate());
        Outcome other = run(trial, true, steps, false);
        if (!other.ran || other.thrown instanceof ClassCastException && !isRecorded && trial.mayMixTypes()) {
            return Result.SKIPPED;
        } else if (!other.ended) {
            return noteUnfinished(trial, isRecorded);
        }
        mostStepsOnATest = Math.max(mostStepsOnATest, isRecorded ? other.steps : 0);
        if (truth.hash == other.hash) {
            return Result.AGREES;
        }
        long before = work;
        Outcome again = run(trial, false, steps, true);
        Result result = look(trial, again, steps, isRecorded);
        // Whether the clock ticked between two runs must not move the end of the search.
        if (again.hash != truth.hash && result != Result.DIFFERS && unchargedWork < 2 * WORK) {
            unchargedWork += work - before;
            work = before;
        }
        return result;
    }

    private long stepsOfTheCandidate() {
        return 500_000 + 100 * truth.steps + 2 * mostStepsOnATest;
    }

    private Result noteUnfinished(Trial trial, boolean isRecorded) {
        isSlowOnATest |= isRecorded;
        if (!isRecorded && trial.magnitudeOfChange() > SMALL) {
            return Result.SKIPPED;
        } else if (!isRecorded && (smallestUnfinished == null || trial.magnitude() < smallestUnfinished.magnitude())) {
            smallestUnfinished = trial;
        }
        return Result.UNFINISHED;
    }

    /** Tells whether a caller can see that the two states differ. */
    private Result look(Trial trial, Outcome ofTruth, long steps, boolean isRecorded) {
        Outcome ofCandidate = run(trial, true, steps, true);
        View expected = ofTruth.view;
        View actual = ofCandidate.view;
        View result = expected == null ? null : expected.parts.get("result");
        if (result != null && result.form == View.Form.OBJECT && result.parts.isEmpty() && result.text.endsWith("Lambda")) {
            doubt = "the method returns a function, which is not called";
        }
        Difference seen = Difference.find(expected, expected, actual, trial.scale);
        if (seen == null) {
            return ofTruth.isReadable && !ofCandidate.isReadable ? Result.UNREADABLE : Result.AGREES;
        } else if (Difference.ignoresOrder && seen.expected.expression.matches("result|again") && seen.mayBeATie(trial)) {
            return Result.AGREES;
        }
        boolean isSimplest = simplest == null || trial.cost() < simplest.cost();
        int rounds = !isSimplest ? 0 : simplest == null || candidateVaries ? REPEATS : 2;
        Difference first = Difference.find(expected, run(trial, false, steps, true).view, actual, trial.scale);
        int shown = 0;
        for (int round = 0; first != null && round < rounds; round++) {
            View control = run(trial, false, steps, true).view;
            Difference next = Difference.find(expected, control, actual, trial.scale);
            first = next != null && next.expected == first.expected ? first : null;
            shown += Difference.find(expected, control, run(trial, true, steps, true).view, trial.scale) == null ? 0 : 1;
        }
        truthVaries |= first == null;
        if (first == null) {
            doubt = isRecorded ? "the true body does not repeat itself, as with a clock or random numbers" : doubt;
            return Result.AGREES; // They do wherever the true body repeats itself.
        } else if (shown < (truthVaries || rounds < REPEATS ? rounds : rounds / 4)) {
            return Result.SKIPPED;
        }
        if (isSimplest) {
            simplest = trial;
            candidateVaries |= shown < rounds;
            findings.add(describe(trial, first, steps, candidateVaries ? 2 * REPEATS : 1));
        }
        return Result.DIFFERS;
    }

    private static Map<String, Object> describe(Trial trial, Difference difference, long steps, int rounds) {
        Map<String, Object> finding = Source.describe(trial, difference);
        Json.<Map<String, Object>>get(finding, "trial")
                .putAll(Json.object("steps", steps, "depth", Hook.mostDepth, "rounds", rounds, "where", finding.get("where")));
        return finding;
    }

    private Outcome run(Trial trial, boolean ofCandidate, long steps, boolean looks) {
        if (mayReadTheClock) {
            letTheClockTick();
        }
        Outcome outcome = new Outcome(trial, ofCandidate, steps, looks);
        work += outcome.work;
        return outcome;
    }

    /** Without this, a result that holds the time would repeat or not by the speed of the machine. */
    private static void letTheClockTick() {
        for (long start = System.currentTimeMillis(); System.currentTimeMillis() == start;) {
            Thread.yield();
        }
    }
}
