package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.LocalDate;
import org.junit.jupiter.api.Test;

class CouponTest {
    private final LocalDate lastDay = LocalDate.of(2030, 5, 31);
    private final Coupon coupon = new Coupon(new Money(100), lastDay);

    @Test
    void holdsThroughItsLastDay() {
        assertEquals(new Money(150), coupon.apply(new Money(250), lastDay));
        assertEquals(new Money(250), coupon.apply(new Money(250), lastDay.plusDays(1)));
    }

    @Test
    void paysNothingOut() {
        assertEquals(Money.ZERO, coupon.apply(new Money(40), lastDay.minusDays(1)));
    }
}
