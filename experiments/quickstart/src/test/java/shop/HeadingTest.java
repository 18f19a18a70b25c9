package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class HeadingTest {
    @Test
    void raisesOnlyTheFirstLetter() {
        assertEquals("Green TEA", Heading.capitalize("green TEA"));
        assertEquals("", Heading.capitalize(""));
    }
}
