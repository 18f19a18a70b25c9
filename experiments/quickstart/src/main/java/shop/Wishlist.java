package shop;

import java.util.ArrayList;
import java.util.List;

/** Products that a customer may buy later. */
public record Wishlist(List<Product> wishes) {
    /** Returns the wishes of which the inventory has at least one unit available. */
    public List<Product> inStock(Inventory inventory) {
        List<Product> found = new ArrayList<>();
        for (Product product : wishes) {
            if (inventory.available(product) > 0) {
                found.add(product);
            }
        }
        return found;
    }
}
