package methodgen;

import java.util.EnumMap;
import java.util.Map;

/**
 * Counts how the calls of a search came out. A call counts as often as it is drawn, so a longer search gives the same
 * shares.
 */
final class Tally {
    enum Result {
        AGREES,
        DIFFERS,
        /** The candidate used up its steps or the heap on a small input. */
        UNFINISHED,
        /** What the candidate returned could not be read. */
        UNREADABLE,
        /** The call is no evidence either way. */
        SKIPPED
    }

    /** The bodies agree on this many distinct calls. */
    int distinct;
    private final Map<Result, Integer> counts = new EnumMap<>(Result.class);

    void add(Result result, boolean isNew) {
        counts.merge(result, 1, Integer::sum);
        distinct += isNew && result == Result.AGREES ? 1 : 0;
    }

    /** Gives the share of the calls that agree. The unfinished ones count only for a body that is known to hang. */
    double agreement(boolean hangs) {
        int others = count(Result.DIFFERS) + (hangs ? count(Result.UNFINISHED) : 0);
        // A witness may come from a call that was not counted.
        return count(Result.AGREES) / (double) (count(Result.AGREES) + Math.max(1, others));
    }

    /** Says why too few of the candidate's calls could be compared, or gives null. */
    String shortfall() {
        return count(Result.UNFINISHED) + count(Result.UNREADABLE) <= count(Result.AGREES) ? null
                : count(Result.UNFINISHED) > count(Result.UNREADABLE) ? "the body is too slow for most of the calls"
                : "most of the body's results cannot be read";
    }

    private int count(Result result) {
        return counts.getOrDefault(result, 0);
    }
}
