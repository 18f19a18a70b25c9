package shop;

/** The rules for a customer's password. */
public final class Password {
    private Password() {}

    /** Returns true if the password contains at least one digit. */
    public static boolean hasDigit(String password) {
        for (char c : password.toCharArray()) {
            if (Character.isDigit(c)) {
                return true;
            }
        }
        return false;
    }
}
