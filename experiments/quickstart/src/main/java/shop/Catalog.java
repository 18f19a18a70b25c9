package shop;

import java.util.List;
import java.util.Optional;

/** All that the shop offers. */
public record Catalog(List<Product> products) {
    /** Returns the product that has exactly this name, if there is one. */
    public Optional<Product> find(String name) {
        for (Product product : products) {
            if (product.name().equals(name)) {
                return Optional.of(product);
            }
        }
        return Optional.empty();
    }
}
