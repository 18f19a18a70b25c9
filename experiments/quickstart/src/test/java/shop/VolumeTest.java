package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class VolumeTest {
    @Test
    void staysWithinItsLimits() {
        assertEquals(2, Volume.clamp(1, 2, 8));
        assertEquals(5, Volume.clamp(5, 2, 8));
        assertEquals(8, Volume.clamp(9, 2, 8));
    }
}
