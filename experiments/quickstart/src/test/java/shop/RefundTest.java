package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class RefundTest {
    @Test
    void restocksAndPaysBack() {
        Product tea = new Product("Tea", new Money(250));
        Inventory inventory = new Inventory();
        assertEquals(new Money(750), new Refund(tea, 3).settle(inventory));
        assertEquals(3, inventory.available(tea));
    }
}
