package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class KeywordsTest {
    @Test
    void keepsTheFirstOfEachWord() {
        assertEquals(List.of("tea", "green", "cup"), Keywords.distinct(List.of("tea", "green", "tea", "cup")));
    }
}
