package shop;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class SearchTest {
    @Test
    void ignoresCase() {
        assertTrue(Search.matches("Green Tea", "n tE"));
        assertFalse(Search.matches("Green Tea", "cake"));
    }
}
