package shop;

/** Some units of a product that a customer has brought back. */
public record Refund(Product product, int quantity) {
    /** Puts the units back into the inventory, and returns the price of all of them. */
    public Money settle(Inventory inventory) {
        inventory.restock(product, quantity);
        Money price = product.price();
        return price.times(quantity);
    }
}
