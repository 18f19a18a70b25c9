package shop;

/** Money that can be spent only in this shop. */
public final class GiftCard {
    private Money balance;

    public GiftCard(Money balance) {
        this.balance = balance;
    }

    public Money balance() {
        return balance;
    }

    /** Takes the price off the balance and returns true, or returns false if the balance is too low. */
    public boolean pay(Money price) {
        if (balance.cents() < price.cents()) {
            return false;
        }
        balance = balance.minus(price);
        return true;
    }
}
