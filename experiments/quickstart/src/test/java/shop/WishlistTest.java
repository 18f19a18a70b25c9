package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class WishlistTest {
    private final Product tea = new Product("Tea", new Money(250));
    private final Product cake = new Product("Cake", new Money(400));

    @Test
    void leavesOutWhatIsSoldOut() {
        Inventory inventory = new Inventory();
        inventory.restock(cake, 1);
        assertEquals(List.of(cake), new Wishlist(List.of(tea, cake)).inStock(inventory));
    }
}
