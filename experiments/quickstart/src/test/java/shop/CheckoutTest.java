package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CheckoutTest {
    private final Product tea = new Product("Tea", new Money(250));
    private final Product cake = new Product("Cake", new Money(400));

    @Test
    void sellingLowersTheStock() {
        Inventory inventory = new Inventory();
        inventory.restock(tea, 5);
        inventory.restock(cake, 1);
        assertEquals(new Money(900), new Checkout(inventory).sell(new Cart().add(tea, 2).add(cake, 1)));
        assertEquals(3, inventory.available(tea));
        assertEquals(0, inventory.available(cake));
    }
}
