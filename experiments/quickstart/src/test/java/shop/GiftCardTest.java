package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class GiftCardTest {
    private final GiftCard card = new GiftCard(new Money(500));

    @Test
    void paysUntilItIsEmpty() {
        assertTrue(card.pay(new Money(200)));
        assertTrue(card.pay(new Money(300)));
        assertEquals(Money.ZERO, card.balance());
    }

    @Test
    void refusesMoreThanItHolds() {
        assertFalse(card.pay(new Money(501)));
        assertEquals(new Money(500), card.balance());
    }
}
