package shop;

/** The digits that are printed under a bar code. */
public final class Barcode {
    private Barcode() {}

    /** Returns the digits in the text, in order, without any other character. */
    public static String digitsOf(String text) {
        StringBuilder digits = new StringBuilder();
        for (char c : text.toCharArray()) {
            if (Character.isDigit(c)) {
                digits.append(c);
            }
        }
        return digits.toString();
    }
}
