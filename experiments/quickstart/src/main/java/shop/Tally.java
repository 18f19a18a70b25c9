package shop;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts for the daily report. */
public final class Tally {
    private Tally() {}

    /** Returns how often each name occurs in the list. */
    public static Map<String, Integer> count(List<String> names) {
        Map<String, Integer> counts = new HashMap<>();
        for (String name : names) {
            counts.put(name, counts.getOrDefault(name, 0) + 1);
        }
        return counts;
    }
}
