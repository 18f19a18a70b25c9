package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class PriceTagTest {
    @Test
    void showsNameAndPrice() {
        assertEquals("Cake: 4.00", new PriceTag(new Product("Cake", new Money(400))).text());
    }
}
