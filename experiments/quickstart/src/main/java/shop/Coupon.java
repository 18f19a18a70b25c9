package shop;

import java.time.LocalDate;

/** An amount off, for use up to and including its last day. */
public record Coupon(Money value, LocalDate lastDay) {
    /** Returns the price less this coupon's value, or the unchanged price if today is after the last day. */
    public Money apply(Money price, LocalDate today) {
        if (today.isAfter(lastDay)) {
            return price;
        }
        return price.minus(value);
    }
}
