package methodgen;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** A call that either body can be given: inputs for its slots, and a recorded call that gives the state of the class. */
final class Trial {
    final Call base;
    final List<Input> inputs;
    /** These calls lend their objects. The base comes last. */
    final List<Call> calls;
    /** Rounding errors are small beside this number, which is the largest among the inputs. */
    final double scale;
    final int size;
    /** The same call is made this often beforehand, which leads to states that no test has. */
    final int earlier;
    private long cost = -1;

    Trial(Call base, List<Input> inputs, int earlier) {
        this.earlier = earlier;
        this.base = base;
        this.inputs = inputs;
        calls = new ArrayList<>();
        double largest = 1;
        List<Input> parts = new ArrayList<>(inputs);
        for (int at = 0; at < parts.size(); at++) {
            Input part = parts.get(at);
            parts.addAll(part.items);
            if (part.call != null && part.call != base && !calls.contains(part.call)) {
                calls.add(part.call);
            }
            double number = part.value instanceof Number && Scalars.isScalar(part.value) ? ((Number) part.value).doubleValue() : 0;
            largest = Double.isFinite(number) ? Math.max(largest, Math.abs(number)) : largest;
        }
        calls.add(base);
        scale = largest;
        size = parts.size();
    }

    /** This is the call just as the test made it. */
    static Trial recorded(Call call) {
        call.restore();
        List<Input> inputs = new ArrayList<>();
        for (int slot = 0; slot < call.slots.length; slot++) {
            inputs.add(Input.live(call, java.util.Collections.singletonList(slot)));
        }
        return new Trial(call, inputs, 0);
    }

    /** Puts the objects back, and gives the value of each slot. */
    Object[] prepare() throws ReflectiveOperationException {
        calls.forEach(Call::restore);
        for (Call lender : calls) {
            if (lender != base && !lender.isIntact()) {
                throw new IllegalStateException("two of the calls share an object");
            }
        }
        Object[] slots = new Object[inputs.size()];
        for (int slot = 0; slot < slots.length; slot++) {
            slots[slot] = inputs.get(slot).build();
        }
        for (int round = 0; round < earlier; round++) {
            base.subject.invoke(slots);
        }
        return slots;
    }

    private static Stream<Input> partsOf(List<Input> inputs) {
        return inputs.stream().flatMap(Input::parts);
    }

    Stream<Input> liveParts() {
        return partsOf(inputs).filter(part -> part.form == Input.Form.LIVE);
    }

    /** A reader prefers a call that can be written as Java, and then a short one. */
    long cost() {
        return cost = cost >= 0 ? cost : 20 * earlier + partsOf(inputs).mapToLong(part -> part.form == Input.Form.LIVE
                ? 1000 + part.call.state.size : 3 + String.valueOf(part.value).length()).sum();
    }

    /** Adds up the numbers and the lengths of the inputs. */
    double magnitude() {
        return magnitudeOf(partsOf(inputs));
    }

    /** Adds up only those that the test's call does not have. */
    double magnitudeOfChange() {
        Set<Long> ofTheTest = partsOf(base.written).map(part -> part.hash).collect(toSet());
        return magnitudeOf(partsOf(inputs).filter(part -> !ofTheTest.contains(part.hash)));
    }

    private static double magnitudeOf(Stream<Input> parts) {
        return parts.mapToDouble(Input::magnitude).filter(Double::isFinite).map(Math::abs).sum();
    }

    /** A mix of two calls can put a value of another type into a generic class, where only one body may notice. */
    boolean mayMixTypes() {
        Set<Class<?>> ofTheTest = partsOf(base.written).map(part -> part.type).collect(toSet());
        return base.subject.isGeneric() && (calls.size() > 1
                || partsOf(inputs).anyMatch(part -> part != Input.NULL && !ofTheTest.contains(part.type)));
    }

    Map<String, Object> toJson() {
        return Json.object("calls", calls.stream().map(call -> call.key).collect(toList()),
                "inputs", inputs.stream().map(Input::toJson).collect(toList()), "earlier", earlier);
    }

    static Trial fromJson(Map<String, Object> json, Map<String, Call> recorded) throws ReflectiveOperationException {
        List<String> keys = Json.get(json, "calls");
        List<Input> inputs = new ArrayList<>();
        for (Map<String, Object> input : Json.<List<Map<String, Object>>>get(json, "inputs")) {
            inputs.add(Input.fromJson(input, recorded));
        }
        return new Trial(Objects.requireNonNull(recorded.get(keys.get(keys.size() - 1))), inputs,
                Json.<Double>get(json, "earlier").intValue());
    }
}
