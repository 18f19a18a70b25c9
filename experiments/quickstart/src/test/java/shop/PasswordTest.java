package shop;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class PasswordTest {
    @Test
    void findsADigitAnywhere() {
        assertTrue(Password.hasDigit("ab3c"));
        assertFalse(Password.hasDigit("abc"));
        assertFalse(Password.hasDigit(""));
    }
}
