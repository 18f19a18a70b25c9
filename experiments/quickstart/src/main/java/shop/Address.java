package shop;

/** Postal addresses. */
public final class Address {
    private Address() {}

    /** Returns true if the code has exactly five characters, all of them digits. */
    public static boolean isPostalCode(String code) {
        if (code.length() != 5) {
            return false;
        }
        return code.chars().allMatch(Character::isDigit);
    }
}
