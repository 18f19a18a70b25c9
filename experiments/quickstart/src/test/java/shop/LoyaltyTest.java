package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class LoyaltyTest {
    @Test
    void pointsAddUp() {
        Loyalty loyalty = new Loyalty();
        Customer customer = new Customer("Buyer", "buyer@example.org");
        loyalty.reward(customer, new Money(299));
        loyalty.reward(customer, new Money(500));
        assertEquals(7, loyalty.pointsOf(customer));
    }
}
