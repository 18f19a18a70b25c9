package shop;

import java.util.ArrayList;
import java.util.List;

/** The words of a search. */
public final class Keywords {
    private Keywords() {}

    /** Returns the words without duplicates, in the order in which they first appear. */
    public static List<String> distinct(List<String> words) {
        List<String> kept = new ArrayList<>();
        for (String word : words) {
            if (!kept.contains(word)) {
                kept.add(word);
            }
        }
        return kept;
    }
}
