package shop;

import java.time.DayOfWeek;
import java.time.LocalDate;

/** Parcels travel from Monday to Saturday. */
public final class Delivery {
    private Delivery() {}

    /** Returns the day after the order, or the Monday after that if it would be a Sunday. */
    public static LocalDate arrival(LocalDate ordered) {
        LocalDate day = ordered.plusDays(1);
        if (day.getDayOfWeek() == DayOfWeek.SUNDAY) {
            day = day.plusDays(1);
        }
        return day;
    }
}
