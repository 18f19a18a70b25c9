package shop;

import java.util.List;

/** The stars that customers gave one product. */
public record Reviews(List<Integer> stars) {
    /** Returns the mean of the stars, or 0 if there are none. */
    public double average() {
        if (stars.isEmpty()) {
            return 0;
        }
        double sum = 0;
        for (int star : stars) {
            sum += star;
        }
        return sum / stars.size();
    }
}
