package shop;

/** Sells the contents of carts. */
public record Checkout(Inventory inventory) {
    /** Takes all units in the cart out of the inventory, and returns the cart's total. */
    public Money sell(Cart cart) {
        for (Product product : cart.products()) {
            inventory.take(product, cart.quantityOf(product));
        }
        return cart.total();
    }
}
