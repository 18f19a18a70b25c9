package methodgen;

import static java.util.stream.Collectors.toList;

import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.*;
import java.util.stream.Stream;

/** Makes a trial from another by a few small changes. The same seed gives the same trials. */
final class Neighbours {
    private static final int MOST_ITEMS = 150;
    private static final int DEEPEST = 3;

    final ScalarNeighbours scalars;
    private final Random random = new Random(1);
    private final Recipes recipes;
    private final List<Input> recorded = new ArrayList<>();
    private final Map<Class<?>, List<Input>> recordedByType = new HashMap<>();
    private int depth;

    Neighbours(Map<String, Object> request, Recipes recipes) {
        this.recipes = recipes;
        scalars = new ScalarNeighbours(request, random);
    }

    void learn(List<Input> inputs) {
        inputs.stream().flatMap(Input::parts).filter(part -> part != Input.NULL).forEachOrdered(recorded::add);
        inputs.stream().flatMap(Input::parts).forEachOrdered(part -> scalars.learn(part.value));
    }

    <T> T any(List<T> options) {
        return options.get(random.nextInt(options.size()));
    }

    Trial of(Trial trial) {
        Subject subject = trial.base.subject;
        List<Input> inputs = new ArrayList<>(trial.inputs);
        int first = subject.hasReceiver() ? 0 : 1;
        scalars.call = trial.inputs;
        int changes = 1 + (random.nextBoolean() ? 0 : random.nextInt(inputs.size() + 1));
        for (; changes > 0 && first < inputs.size(); changes--) {
            int slot = first + random.nextInt(inputs.size() - first);
            inputs.set(slot, forSlot(subject, slot, inputs));
        }
        // A call could use up any other kind of argument.
        boolean canRepeat = subject.method instanceof Method
                && inputs.stream().skip(1).allMatch(input -> input.form == Input.Form.VALUE)
                && (subject.hasReceiver() || !Shape.of(subject.owner).statics().isEmpty());
        return new Trial(trial.base, inputs, !canRepeat ? 0 : random.nextInt(8) == 0 ? random.nextInt(4) : trial.earlier);
    }

    private Input forSlot(Subject subject, int slot, List<Input> inputs) {
        Input old = inputs.get(slot);
        int choice = random.nextInt(20);
        if (choice > 17 && slot == 1 && subject.typeOf(slot) == Object.class && subject.method.getName().equals("equals")) {
            return choice == 18 ? Input.NULL : Input.value("");
        } else if (choice == 0 && subject.takesNullIn(slot)) {
            return Input.NULL;
        }
        List<Input> source = choice < 3 ? any(subject.calls).written : choice < 5 ? inputs : null;
        if (source != null) {
            int from = choice < 3 ? slot : random.nextInt(source.size());
            Input other = source.get(from);
            Type declared = subject.genericTypeOf(slot);
            // Where the type is generic, only an object of the same class is likely to fit the rest of the call.
            if (other == Input.NULL ? choice < 3 : declared instanceof Class
                    ? Scalars.boxed((Class<?>) declared).isAssignableFrom(other.type)
                    : other.type == old.type && declared.equals(subject.genericTypeOf(from))) {
                return other;
            }
        }
        return varied(old, subject.genericTypeOf(slot));
    }

    private Input varied(Input old, Type declared) {
        if (old == Input.NULL) {
            return anyOf(declared, old);
        } else if (old.form == Input.Form.VALUE) {
            return Input.value(scalars.varied(old.value));
        } else if (old.form == Input.Form.CONTAINER) {
            return Map.class.isAssignableFrom(old.type) ? variedMap(old, declared) : variedSequence(old, declared);
        } else if (old.items.isEmpty() || random.nextInt(3) == 0) {
            return changed(old);
        }
        List<Input> items = new ArrayList<>(old.items);
        int at = random.nextInt(items.size());
        int parameter = at - (old.form == Input.Form.CHANGED ? 1 : 0);
        items.set(at, varied(items.get(at), parameter < 0 ? old.type : old.member.getParameterTypes()[parameter]));
        return old.with(items);
    }

    /** Gives an object of the project after one more of its methods, or else another one. */
    private Input changed(Input old) {
        List<Method> changers = scalars.variesText ? recipes.changersOf(old.type) : Collections.emptyList();
        List<Method> queries = Shape.of(old.type).isMain ? Observer.QUERIES.get(old.type) : Collections.emptyList();
        Method query = queries.isEmpty() || random.nextInt(6) != 0 ? null : any(queries);
        if (query != null && !java.lang.reflect.Modifier.isStatic(query.getModifiers())) {
            return Input.calling(query, Collections.singletonList(old)); // It may fill a cache, or move on.
        } else if (changers.isEmpty() || random.nextInt(6) == 0) {
            return anyOf(old.type, old);
        }
        return calling(any(changers), new ArrayList<>(Collections.singletonList(old)), old);
    }

    private Input calling(Executable member, List<Input> items, Input otherwise) {
        depth++;
        Stream.of(member.getGenericParameterTypes()).forEachOrdered(parameter -> items.add(anyOf(parameter, null)));
        depth--;
        return items.contains(null) ? otherwise : Input.calling(member, items);
    }

    private Input variedSequence(Input old, Type declared) {
        List<Input> items = new ArrayList<>(old.items);
        Type element = old.type.isArray() ? old.type.getComponentType() : argumentOf(declared, 0);
        int at = items.isEmpty() ? 0 : random.nextInt(items.size());
        int choice = items.isEmpty() ? -1 : random.nextInt(items.size() < MOST_ITEMS ? 12 : 9);
        if (choice == -1) {
            Optional.ofNullable(anyOf(element, null)).ifPresent(items::add);
        } else if (choice == 0) {
            items.remove(at);
        } else if (choice == 1) {
            items = items.subList(0, at);
        } else if (choice == 2) {
            Collections.swap(items, at, random.nextInt(items.size()));
        } else if (choice == 3) {
            Collections.reverse(items);
        } else if (choice < 9) {
            items.set(at, varied(items.get(at), element));
        } else if (choice < 11) {
            items.add(random.nextInt(items.size() + 1), choice == 9 ? items.get(at) : varied(items.get(at), element));
        } else {
            items.addAll(old.items);
        }
        return old.with(items);
    }

    private Input variedMap(Input old, Type declared) {
        List<Input> items = new ArrayList<>(old.items);
        int at = items.isEmpty() ? 0 : random.nextInt(items.size());
        int choice = random.nextInt(3);
        if (items.isEmpty()) {
            Collections.addAll(items, anyOf(argumentOf(declared, 0), null), anyOf(argumentOf(declared, 1), null));
        } else if (choice == 0) {
            items.subList(at - at % 2, at - at % 2 + 2).clear();
        } else {
            items.addAll(0, choice == 1 ? old.items.subList(at - at % 2, at - at % 2 + 2) : Collections.emptyList());
            at = choice == 1 ? 0 : at;
            items.set(at, varied(items.get(at), argumentOf(declared, at % 2)));
        }
        return items.contains(null) ? old : old.with(items);
    }

    /** Gives a recorded or a new value of a type that is not generic, or else {@code otherwise}. */
    private Input anyOf(Type declared, Input otherwise) {
        Class<?> type = declared instanceof Class ? Scalars.boxed((Class<?>) declared) : Object.class;
        if (Scalars.isScalarType(type) && !type.getName().startsWith("java.time.") || type == CharSequence.class) {
            return Input.value(scalars.anyOf(type == CharSequence.class ? String.class : type));
        }
        List<Input> fitting = recordedByType.computeIfAbsent(type,
                unused -> recorded.stream().filter(one -> type != Object.class && type.isAssignableFrom(one.type))
                        .collect(toList()));
        Input found = !fitting.isEmpty() ? any(fitting) : type.isArray() ? Input.container(type, Collections.emptyList())
                : otherwise;
        boolean canMake = scalars.variesText && depth < DEEPEST && Shape.of(type).isMain && !recipes.makersOf(type).isEmpty();
        return canMake && (fitting.isEmpty() || random.nextBoolean())
                ? calling(any(recipes.makersOf(type)), new ArrayList<>(), found) : found;
    }

    private static Type argumentOf(Type declared, int at) {
        Type[] arguments = declared instanceof ParameterizedType ? ((ParameterizedType) declared).getActualTypeArguments()
                : new Type[0];
        return at < arguments.length ? arguments[at] : declared == Properties.class ? String.class : null;
    }
}
