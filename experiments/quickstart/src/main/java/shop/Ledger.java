package shop;

import java.util.List;

/** The carts that were sold today. */
public record Ledger(List<Cart> sales) {
    /** Returns the sum of the totals of all sales. */
    public Money revenue() {
        Money revenue = Money.ZERO;
        for (Cart cart : sales) {
            revenue = revenue.plus(cart.total());
        }
        return revenue;
    }
}
