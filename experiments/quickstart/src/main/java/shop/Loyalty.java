package shop;

import java.util.HashMap;
import java.util.Map;

/** The points that customers have collected. */
public final class Loyalty {
    private final Map<Customer, Long> points = new HashMap<>();

    public long pointsOf(Customer customer) {
        return points.getOrDefault(customer, 0L);
    }

    /** Adds one point for every full 100 cents spent to the customer's points. */
    public void reward(Customer customer, Money spent) {
        long earned = spent.cents() / 100;
        long before = pointsOf(customer);
        points.put(customer, before + earned);
    }
}
