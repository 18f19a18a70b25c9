package methodgen;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The first place where a candidate's view differs from the true body's in a way that matters. */
final class Difference {
    /** This is true if the true body may take an order from a hash table, so that no order is promised. */
    static boolean ignoresOrder;

    final View expected;
    final View actual;
    /** An assertion on this view fails for the candidate, if one can. It is {@code expected} or a part of it. */
    final View checked;

    private Difference(View expected, View actual, View checked) {
        this.expected = expected;
        this.actual = actual;
        this.checked = checked;
    }

    /** Gives null if the views agree wherever the true body's two runs, {@code truth} and {@code control}, do. */
    static Difference find(View truth, View control, View other, double scale) {
        if (truth == null || control == null || other == null || truth.form != control.form
                || truth.form == View.Form.UNKNOWN || other.form == View.Form.UNKNOWN) {
            return null;
        }
        if (truth.form == View.Form.OBJECT && other.form == View.Form.OBJECT) {
            return amongParts(truth, control, other, scale);
        }
        if (truth != control && find(truth, truth, control, scale) != null) {
            return null;
        }
        if (hasItems(truth) && hasItems(other)) {
            return amongItems(truth, other, scale);
        }
        return agree(truth, other, scale) ? null : new Difference(truth, other, truth);
    }

    /** Tells whether each body has picked an item of an argument, as it would among equals in a hash table. */
    boolean mayBeATie(Trial trial) {
        List<Object> items = new ArrayList<>();
        trial.inputs.stream().flatMap(Input::parts).forEach(part -> {
            part.items.forEach(item -> items.add(item.value));
            items.addAll(part.form == Input.Form.LIVE && Shape.isOfTheJdk(part.type) ? Input.elementsOf(part.value)
                    : new ArrayList<>());
        });
        return Stream.of(expected, actual).allMatch(view -> items.stream()
                .anyMatch(item -> item != null && Scalars.isScalar(item) && Scalars.literal(item).equals(view.text)));
    }

    static double tolerance(Number expected, double scale) {
        return (expected instanceof Float ? 1e-3 : 1e-6) * (Math.abs(expected.doubleValue()) + 1e-3 * scale);
    }

    private static boolean agree(View truth, View other, double scale) {
        if (truth.form == View.Form.ABORTED || other.form == View.Form.ABORTED) {
            return truth.form == View.Form.ABORTED;
        } else if (truth.form == View.Form.THROWN) {
            // Only the call itself is known to throw on purpose. For null, any exception will do.
            return !truth.expression.isEmpty() || other.lineage.contains(truth.text) || other.form == View.Form.THROWN
                    && other.lineage.contains("Exception") && (truth.text.equals("NullPointerException") || other.text.equals("NullPointerException"));
        } else if (other.form == View.Form.THROWN) {
            return false;
        } else if (truth.form != View.Form.SCALAR || other.form != View.Form.SCALAR) {
            return truth.form != View.Form.SCALAR && other.form != View.Form.SCALAR;
        } else if (truth.decimal != null && other.decimal != null) {
            return truth.decimal.compareTo(other.decimal) == 0;
        } else if (truth.floating != null && other.floating != null) {
            double expected = truth.floating.doubleValue();
            return !Double.isFinite(expected) || Math.abs(expected - other.floating.doubleValue()) <= tolerance(truth.floating,
                    scale);
        }
        return truth.text.equals(other.text) || ignoresOrder && truth.text.startsWith("\"")
                && Arrays.equals(truth.text.chars().sorted().toArray(), other.text.chars().sorted().toArray());
    }

    private static Difference amongParts(View truth, View control, View other, double scale) {
        for (Map.Entry<String, View> part : truth.parts.entrySet()) {
            String name = part.getKey();
            boolean isComparable = !name.equals("toString()") || truth.text.equals(other.text);
            Difference found = isComparable ? find(part.getValue(), control.parts.get(name), other.parts.get(name), scale) : null;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static Difference amongItems(View truth, View other, double scale) {
        View size = truth.parts.get("size");
        if (truth.items.size() != other.items.size() || find(size, size, other.parts.get("size"), scale) != null) {
            return new Difference(truth, other, size == null ? truth : size);
        }
        boolean isOrdered = !ignoresOrder && truth.form == View.Form.SEQUENCE && other.form == View.Form.SEQUENCE;
        List<View> unmatched = new ArrayList<>(other.items);
        for (View item : isOrdered || !truth.isCut ? truth.items : new ArrayList<View>()) {
            Difference found = isOrdered ? find(item, item, unmatched.remove(0), scale) : null;
            if (found != null) {
                return item.form == View.Form.SCALAR ? new Difference(truth, other, item) : found;
            }
            if (!isOrdered && other.items.stream().allMatch(one -> find(item, item, one, scale) != null)) {
                return item.form == View.Form.SCALAR ? new Difference(truth, other, item)
                        : find(item, item, other.items.get(truth.items.indexOf(item)), scale);
            }
        }
        return null;
    }

    private static boolean hasItems(View view) {
        return view.form == View.Form.SEQUENCE || view.form == View.Form.BAG;
    }
}
