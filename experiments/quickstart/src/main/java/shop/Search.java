package shop;

import java.util.Locale;

/** The search box. */
public final class Search {
    private Search() {}

    /** Returns true if the text contains the query, ignoring case. */
    public static boolean matches(String text, String query) {
        String haystack = text.toLowerCase(Locale.ROOT);
        String needle = query.toLowerCase(Locale.ROOT);
        return haystack.contains(needle);
    }
}
