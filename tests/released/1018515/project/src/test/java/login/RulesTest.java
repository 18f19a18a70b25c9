package login;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class RulesTest {
    @Test
    void strength() {
        assertEquals(3, Rules.strength(" abc "));
        assertEquals(12, Rules.strength("abcdefghijklmnop"));
    }

    @Test
    void triesLeft() {
        assertEquals(2, Rules.triesLeft(new int[] {5, 1}, 1));
        assertEquals(0, Rules.triesLeft(new int[] {5, 1}, 0));
    }
}
