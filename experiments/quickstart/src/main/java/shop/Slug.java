package shop;

import java.util.Locale;

/** The names of pages in their addresses. */
public final class Slug {
    private Slug() {}

    /** Returns the title in lower case, with a hyphen in place of each space. */
    public static String of(String title) {
        String lower = title.toLowerCase(Locale.ROOT);
        String hyphenated = lower.replace(' ', '-');
        return hyphenated;
    }
}
