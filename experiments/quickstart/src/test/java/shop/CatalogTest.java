package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CatalogTest {
    private final Product tea = new Product("Tea", new Money(250));
    private final Product cake = new Product("Cake", new Money(400));

    @Test
    void findsByExactName() {
        Catalog catalog = new Catalog(List.of(tea, cake));
        assertEquals(Optional.of(cake), catalog.find("Cake"));
        assertEquals(Optional.empty(), catalog.find("cake"));
    }
}
