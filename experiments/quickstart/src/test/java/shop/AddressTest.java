package shop;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class AddressTest {
    @Test
    void aPostalCodeHasFiveDigits() {
        assertTrue(Address.isPostalCode("01234"));
        assertFalse(Address.isPostalCode("1234"));
        assertFalse(Address.isPostalCode("123456"));
        assertFalse(Address.isPostalCode("12a45"));
    }
}
