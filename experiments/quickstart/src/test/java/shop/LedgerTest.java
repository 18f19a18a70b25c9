package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class LedgerTest {
    private final Product tea = new Product("Tea", new Money(250));
    private final Product cake = new Product("Cake", new Money(400));

    @Test
    void addsUpTheSales() {
        assertEquals(new Money(900), new Ledger(List.of(new Cart().add(tea, 2), new Cart().add(cake, 1))).revenue());
        assertEquals(Money.ZERO, new Ledger(List.of()).revenue());
    }
}
