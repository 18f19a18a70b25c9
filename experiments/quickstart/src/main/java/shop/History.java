package shop;

import java.util.ArrayList;
import java.util.List;

/** What a customer has looked at, oldest first. */
public final class History {
    private History() {}

    /** Returns a new list with the names in reverse order. */
    public static List<String> newestFirst(List<String> names) {
        List<String> reversed = new ArrayList<>();
        for (int i = names.size() - 1; i >= 0; i--) {
            reversed.add(names.get(i));
        }
        return reversed;
    }
}
