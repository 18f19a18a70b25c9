package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class ReviewsTest {
    @Test
    void averagesTheStars() {
        assertEquals(4.5, new Reviews(List.of(4, 5)).average());
        assertEquals(0, new Reviews(List.of()).average());
    }
}
