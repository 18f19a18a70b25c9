package methodgen;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A method whose calls are compared. A call's slots are its receiver, which may be null, and then its arguments. */
final class Subject {
    final Executable method;
    final Class<?> owner;
    /** These are the recorded calls. */
    final List<Call> calls = new ArrayList<>();
    private final Map<String, Object> facts;

    Subject(Map<String, Object> facts) throws ReflectiveOperationException {
        this.facts = facts;
        owner = Input.typeNamed(Json.get(facts, "owner"));
        method = Input.memberOf(owner, Json.get(facts, "name"), Json.get(facts, "parameters"));
    }

    boolean isPrivate() {
        return Modifier.isPrivate(method.getModifiers());
    }

    boolean hasReceiver() {
        return method instanceof Method && !Modifier.isStatic(method.getModifiers());
    }

    boolean canBeCalled() {
        return method instanceof Method || !Modifier.isAbstract(owner.getModifiers()) && !Enum.class.isAssignableFrom(owner);
    }

    Class<?> typeOf(int slot) {
        return slot == 0 ? owner : method.getParameterTypes()[slot - 1];
    }

    /** The hidden parameters of an inner class's constructor have no generic type. */
    Type genericTypeOf(int slot) {
        Type[] types = method.getGenericParameterTypes();
        return slot == 0 || types.length != method.getParameterCount() ? typeOf(slot) : types[slot - 1];
    }

    Class<?> resultType() {
        return method instanceof Method ? ((Method) method).getReturnType() : owner;
    }

    /** Gives what the code and the Javadoc say of a slot. */
    List<String> promisesOf(int slot) {
        return slot == 0 ? new ArrayList<>() : Json.<List<List<String>>>get(facts, "promises").get(slot - 1);
    }

    /** Tells whether only the sign of this result is promised. */
    boolean promisesOnlyTheSignOf(Object result) {
        List<String> leeway = Json.get(facts, "leeway");
        return result instanceof Integer && leeway.contains("negative") && ((Integer) result < 0 || leeway.contains("positive"));
    }

    Object invoke(Object[] slots) throws ReflectiveOperationException {
        Object[] arguments = java.util.Arrays.copyOfRange(slots, 1, slots.length);
        if (method instanceof Constructor) {
            return ((Constructor<?>) method).newInstance(arguments);
        }
        return ((Method) method).invoke(slots[0], arguments);
    }
}
