package shop;

import java.util.Locale;

/** Someone who has an account with the shop. */
public record Customer(String name, String email) {
    /** Returns the part of the email address after the '@', in lower case. */
    public String emailDomain() {
        int at = email.indexOf('@');
        String domain = email.substring(at + 1);
        return domain.toLowerCase(Locale.ROOT);
    }
}
