package shop;

/** The label on a shelf. */
public record PriceTag(Product product) {
    /** Returns the product's name, a colon, a space and its formatted price, as in "Tea: 2.50". */
    public String text() {
        String name = product.name();
        String price = product.price().format();
        return name + ": " + price;
    }
}
