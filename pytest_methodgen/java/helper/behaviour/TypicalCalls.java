package methodgen;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The agreement on the new calls that resemble the tests' own. A right body differs from the true one only beyond
 * these, as on a negative count. A table of the tests' answers differs among them too.
 */
final class TypicalCalls {
    private static final int FEWEST = 20;

    private final Set<Object> ofTheTests = new HashSet<>();
    private final List<String> outcomes = new ArrayList<>();
    private final Map<String, Integer> counts = new HashMap<>();
    private final Map<String, Integer> agreeing = new HashMap<>();

    void learn(Trial ofATest) {
        ofTheTests.addAll(traitsOf(ofATest, ofATest.base.truth));
    }

    void add(Trial trial, Outcome truth, boolean agrees) {
        if (ofTheTests.containsAll(traitsOf(trial, truth))) {
            outcomes.add(truth.label);
            counts.merge(truth.label, 1, Integer::sum);
            agreeing.merge(truth.label, agrees ? 1 : 0, Integer::sum);
        }
    }

    /** Lists what is thrown, which arguments are null, and how numbers and lengths compare with 0 and each other. */
    private static List<Object> traitsOf(Trial trial, Outcome truth) {
        List<Object> traits = new ArrayList<>();
        Subject subject = trial.base.subject;
        traits.add(Arrays.asList(subject, truth.thrown == null ? null : truth.thrown.getClass()));
        for (int slot = 0; slot < trial.inputs.size(); slot++) {
            traits.add(Arrays.asList(subject, slot, trial.inputs.get(slot) == Input.NULL));
            for (int other = -1; other < slot; other++) {
                double gap = trial.inputs.get(slot).magnitude() - (other < 0 ? 0 : trial.inputs.get(other).magnitude());
                if (!Double.isNaN(gap)) {
                    traits.add(Arrays.asList(subject, slot, other, (int) Math.signum(gap)));
                }
            }
        }
        return traits;
    }

    /**
     * Gives the lower of two shares: on the calls with the true body's commonest outcome, and on the rest. Otherwise
     * a constant would nearly agree with a body that mostly says no. Gives null if the calls are too few.
     */
    Double agreement() {
        if (outcomes.size() < FEWEST) {
            return null;
        }
        String commonest = Collections.max(outcomes, (one, other) -> counts.get(one) - counts.get(other));
        int rest = outcomes.size() - counts.get(commonest);
        double restAgreeing = agreeing.values().stream().mapToInt(count -> count).sum() - agreeing.get(commonest);
        double share = agreeing.get(commonest) / (double) counts.get(commonest);
        return counts.get(commonest) < FEWEST ? (restAgreeing + agreeing.get(commonest)) / outcomes.size()
                : Math.min(share, rest == 0 ? 1 : restAgreeing / rest);
    }
}
