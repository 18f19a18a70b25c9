package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ShippingTest {
    @Test
    void isFreeFromTheLimit() {
        Product tea = new Product("Tea", new Money(250));
        Shipping shipping = new Shipping(new Money(390), 500);
        assertEquals(new Money(390), shipping.costOf(new Cart().add(tea, 1)));
        assertEquals(Money.ZERO, shipping.costOf(new Cart().add(tea, 2)));
    }
}
