package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class BarcodeTest {
    @Test
    void keepsOnlyDigits() {
        assertEquals("40123", Barcode.digitsOf("4 01-2x3"));
        assertEquals("", Barcode.digitsOf("none"));
    }
}
