package methodgen;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What a caller can see of one value. It holds no object that can change, and can be compared across class loaders. */
final class View {
    enum Form {
        /** We did not look, so this is like anything. */
        UNKNOWN,
        SCALAR,
        THROWN,
        /** The call neither returned nor threw. */
        ABORTED,
        SEQUENCE,
        /** These items have no promised order. */
        BAG,
        OBJECT
    }

    private static final int LONGEST_TEXT = 300;

    final Form form;
    /** This Java expression gives the value, after the call. */
    final String expression;
    /** This is a scalar as Java writes it, or else the name of the value's class. */
    String text;
    /** This is set for a number with rounding errors. */
    Number floating;
    /** This is set for a decimal number, whose scale is seldom promised. */
    java.math.BigDecimal decimal;
    /** This is set if an assertion can compare {@code expression} with it. */
    String literal;
    /** For an exception, these are the names of its class and superclasses. */
    final List<String> lineage = new ArrayList<>();
    final List<View> items = new ArrayList<>();
    /** This is true if there are more items than we looked at. */
    boolean isCut;
    final Map<String, View> parts = new LinkedHashMap<>();

    View(Form form, String expression, String text) {
        this.form = form;
        this.expression = expression;
        this.text = text;
    }

    static View unknown() {
        return new View(Form.UNKNOWN, "", "...");
    }

    static View exited() {
        return new View(Form.ABORTED, "", "exits the JVM");
    }

    static View unfinished() {
        return new View(Form.ABORTED, "", "does not finish");
    }

    static View ofThrown(String expression, Throwable thrown) {
        View view = new View(Form.THROWN, expression, Scalars.nameOf(thrown.getClass()));
        for (Class<?> type = thrown.getClass(); type != null; type = type.getSuperclass()) {
            view.lineage.add(Scalars.nameOf(type));
        }
        return view;
    }

    /** Gives the value in a line for a reader. */
    String brief() {
        String whole = form == Form.THROWN ? "throws " + text
                : form == Form.SEQUENCE || form == Form.BAG ? items.stream().map(View::brief).collect(joining(", ", "[", "]"))
                : form != Form.OBJECT ? text
                : parts.containsKey("toString()") ? text + " " + parts.get("toString()").brief()
                : parts.entrySet().stream().map(part -> part.getKey() + "=" + part.getValue().brief())
                .collect(joining(", ", text + "{", "}"));
        return whole.length() <= LONGEST_TEXT ? whole : whole.substring(0, LONGEST_TEXT) + "...";
    }
}
