package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class TallyTest {
    @Test
    void countsEachName() {
        assertEquals(Map.of("tea", 2, "cake", 1), Tally.count(List.of("tea", "cake", "tea")));
    }
}
