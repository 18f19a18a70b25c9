package shop;

/** The headings of the shop's pages. */
public final class Heading {
    private Heading() {}

    /** Returns the text with its first character in upper case. An empty text stays empty. */
    public static String capitalize(String text) {
        if (text.isEmpty()) {
            return text;
        }
        return Character.toUpperCase(text.charAt(0)) + text.substring(1);
    }
}
