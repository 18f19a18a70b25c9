package shop;

/** A flat fee, which is waived for large orders. */
public record Shipping(Money fee, long freeFromCents) {
    /** Returns ZERO if the cart's total is at least freeFromCents, and otherwise the fee. */
    public Money costOf(Cart cart) {
        if (cart.total().cents() >= freeFromCents) {
            return Money.ZERO;
        }
        return fee;
    }
}
