package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class HistoryTest {
    @Test
    void reversesACopy() {
        assertEquals(List.of("b", "c", "a"), History.newestFirst(List.of("a", "c", "b")));
    }
}
