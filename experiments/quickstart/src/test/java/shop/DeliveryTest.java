package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.LocalDate;
import org.junit.jupiter.api.Test;

class DeliveryTest {
    private final LocalDate friday = LocalDate.of(2030, 5, 31);

    @Test
    void arrivesOnTheNextDay() {
        assertEquals(friday.plusDays(1), Delivery.arrival(friday));
    }

    @Test
    void skipsSunday() {
        assertEquals(friday.plusDays(3), Delivery.arrival(friday.plusDays(1)));
    }
}
