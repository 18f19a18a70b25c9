package login;

public class Rules {
    /** Returns the length without the spaces at either end, but at most 12. */
    public static int strength(String password) {
        String bare = password.trim();
        int length = bare.length();
        return Math.min(length, 12);
    }

    /** Returns how many of three tries the user with this key has left. */
    public static int triesLeft(int[] failures, int key) {
        int used = failures[key];
        int left = 3 - used;
        return Math.max(left, 0);
    }
}
