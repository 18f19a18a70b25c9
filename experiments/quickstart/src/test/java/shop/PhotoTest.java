package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class PhotoTest {
    @Test
    void theExtensionFollowsTheLastDot() {
        assertEquals("png", Photo.extension("tea.large.png"));
        assertEquals("", Photo.extension("tea"));
    }
}
