package methodgen;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The preconditions of a subject. One that the Javadoc hints at counts only if all the tests' good calls meet it. */
final class Promises {
    private final List<List<Input>> good;
    private final List<Predicate<List<Input>>> conditions = new ArrayList<>();

    Promises(Subject subject) {
        good = subject.calls.stream().filter(call -> call.written != null && call.truth.thrown == null)
                .map(call -> call.written).collect(toList());
        for (int slot = 1; slot <= subject.method.getParameterCount(); slot++) {
            for (String hint : subject.promisesOf(slot)) {
                note(hint, slot, subject.method.getParameterCount());
            }
        }
    }

    boolean areMetBy(Trial trial) {
        return conditions.stream().allMatch(condition -> condition.test(trial.inputs));
    }

    private void note(String hint, int slot, int slots) {
        if (hint.equals("positive") || hint.equals("not_negative")) {
            require(slot, input -> input.parts().allMatch(part -> !(part.value instanceof Number) || magnitudeOf(part) >= 0));
        }
        if (hint.equals("positive")) {
            require(slot, input -> input.parts().allMatch(part -> !(part.value instanceof Number) || magnitudeOf(part) > 0));
        } else if (hint.equals("not_empty")) {
            require(slot, input -> magnitudeOf(input) != 0);
        } else if (hint.equals("sorted")) {
            require(slot, input -> isSorted(input, 1));
            require(slot, input -> isSorted(input, -1));
            note("distinct", slot, slots); // A search may find any of several equal elements.
            if (good.stream().flatMap(inputs -> inputs.get(slot).items.stream())
                    .anyMatch(item -> item.form != Input.Form.VALUE)) {
                limit(slot, slots); // We do not know the order of such elements.
            }
        } else if (hint.equals("distinct")) {
            require(slot, input -> input.items.stream().map(item -> item.hash).distinct().count() == input.items.size());
        } else if (hint.equals("related")) {
            relate(slot, slots);
        } else if (hint.equals("limited")) {
            limit(slot, slots);
        }
    }

    /** We cannot read the limit, so the slot stays within what the tests have shown to be allowed. */
    private void limit(int slot, int slots) {
        List<Input> parts = good.stream().flatMap(inputs -> inputs.get(slot).parts()).collect(toList());
        DoubleSummaryStatistics range = parts.stream().filter(part -> part.value instanceof Number)
                .mapToDouble(Promises::magnitudeOf).summaryStatistics();
        Set<Long> others = parts.stream().map(part -> part.hash).collect(Collectors.toSet());
        require(slot, input -> input.value instanceof Number
                ? magnitudeOf(input) >= range.getMin() && magnitudeOf(input) <= range.getMax()
                : others.contains(input.hash));
        relate(slot, slots);
    }

    /** Keeps a slot smaller than, equal to or larger than each other one, if it always was. */
    private void relate(int slot, int slots) {
        for (int other : IntStream.rangeClosed(1, slots).toArray()) {
            for (int sign : new int[] {-1, 0, 1}) {
                require(inputs -> Math.signum(magnitudeOf(inputs.get(slot)) - magnitudeOf(inputs.get(other))) != sign);
            }
        }
    }

    private void require(int slot, Predicate<Input> condition) {
        require(inputs -> condition.test(inputs.get(slot)));
    }

    private void require(Predicate<List<Input>> condition) {
        if (good.stream().allMatch(condition)) {
            conditions.add(condition);
        }
    }

    @SuppressWarnings("unchecked")
    private static boolean isSorted(Input input, int direction) {
        return IntStream.range(1, input.items.size()).allMatch(at -> {
            Input before = input.items.get(at - 1);
            Input after = input.items.get(at);
            return before.value instanceof Comparable && before.type == after.type
                    && direction * ((Comparable<Object>) before.value).compareTo(after.value) <= 0;
        });
    }

    /** Gives a number's value, or the length of a text or a container, or else NaN. */
    static double magnitudeOf(Input input) {
        return input.form == Input.Form.CONTAINER ? input.items.size()
                : input.value instanceof String ? ((String) input.value).length()
                : input.form == Input.Form.VALUE && input.value instanceof Number ? ((Number) input.value).doubleValue()
                : Double.NaN;
    }
}
