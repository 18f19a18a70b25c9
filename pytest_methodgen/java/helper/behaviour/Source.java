package methodgen;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes a trial and the difference that it shows as Java. A live object becomes a comment that describes it. */
final class Source {
    private final List<String> statements = new ArrayList<>();

    private Source() {
    }

    static String nameOf(int slot) {
        return slot == 0 ? "receiver" : "argument" + slot;
    }

    static Map<String, Object> describe(Trial trial, Difference difference) {
        Subject subject = trial.base.subject;
        Source source = new Source();
        List<String> slots = new ArrayList<>();
        Hook.choose(false);
        for (Input input : trial.inputs) {
            trial.calls.forEach(Call::restore);
            slots.add(source.expression(input, subject.typeOf(slots.size()), nameOf(slots.size())));
        }
        String target = subject.method instanceof Constructor ? "new " + Scalars.nameOf(subject.owner)
                : (subject.hasReceiver() ? slots.get(0) : Scalars.nameOf(subject.owner)) + "." + subject.method.getName();
        String call = target + "(" + String.join(", ", slots.subList(1, slots.size())) + ")";
        source.statements.addAll(java.util.Collections.nCopies(trial.earlier, call + ";"));
        View checked = difference.checked;
        boolean isOfTheCall = difference.expected.expression.isEmpty();
        return Json.object("trial", trial.toJson(), "set_up", source.statements, "call", call,
                "result_type", Scalars.nameOf(subject.resultType()),
                "where", difference.expected.expression,
                "expected", isOfTheCall ? ofTheCall(difference.expected) : difference.expected.brief(),
                "actual", isOfTheCall ? ofTheCall(difference.actual) : difference.actual.brief(),
                "thrown", checked.form == View.Form.THROWN ? checked.text : null,
                "checked", checked.expression, "literal", checked.literal,
                "tolerance", checked.floating == null ? null : Difference.tolerance(checked.floating, trial.scale),
                "tests", trial.calls.stream().map(one -> one.test).distinct().collect(toList()),
                "is_written_out", !trial.liveParts().findAny().isPresent());
    }

    private static String ofTheCall(View outcome) {
        View result = outcome.parts.get("result");
        return outcome.form != View.Form.OBJECT ? outcome.brief() : result == null ? "returns" : "returns " + result.brief();
    }

    /** All but a scalar gets a variable. One that is no slot's is given a {@code name} here. */
    private String expression(Input input, Class<?> declared, String name) {
        if (input.form == Input.Form.VALUE || input.form == Input.Form.LIVE && Scalars.isScalar(input.value)) {
            return (input == Input.NULL ? "(" + Scalars.nameOf(declared) + ") " : "") + Scalars.literal(input.value);
        }
        if (input.form == Input.Form.CHANGED) {
            String variable = expression(input.items.get(0), declared, name);
            statements.add(variable + "." + input.member.getName()
                    + arguments(input.member, input.items.subList(1, input.items.size())) + ";");
            return variable;
        }
        String type = Scalars.nameOf(input.type);
        boolean isMap = input.form == Input.Form.CONTAINER && Map.class.isAssignableFrom(input.type);
        String value;
        List<String> items = new ArrayList<>();
        if (input.form == Input.Form.LIVE) {
            Hook.start(100_000);
            type = Scalars.nameOf(declared);
            value = "/* " + new Observer().root(input.value, declared, "value").brief().replace("*/", "* /") + " */";
        } else if (input.form == Input.Form.NEW) {
            value = (input.member instanceof Constructor ? "new " + type : type + "." + input.member.getName())
                    + arguments(input.member, input.items);
        } else {
            Class<?> element = input.type.isArray() ? input.type.getComponentType() : Object.class;
            input.items.forEach(item -> items.add(expression(item, element, null)));
            value = input.type.isArray() ? items.stream().collect(joining(", ", "{", "}"))
                    : "new " + type + (isMap || items.isEmpty() ? "()"
                    : items.stream().collect(joining(", ", "(java.util.Arrays.asList(", "))")));
        }
        String variable = name != null ? name : "part" + (statements.size() + 1);
        statements.add(type + " " + variable + " = " + value + ";");
        for (int at = 0; isMap && at < items.size(); at += 2) {
            statements.add(variable + ".put(" + items.get(at) + ", " + items.get(at + 1) + ");");
        }
        return variable;
    }

    private String arguments(Executable member, List<Input> items) {
        List<String> written = new ArrayList<>();
        items.forEach(item -> written.add(expression(item, member.getParameterTypes()[written.size()], null)));
        return "(" + String.join(", ", written) + ")";
    }
}
