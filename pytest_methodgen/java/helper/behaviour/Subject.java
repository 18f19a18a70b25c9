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

    boolean isGeneric() {
        return method.getTypeParameters().length > 0 || owner.getTypeParameters().length > 0
                || !java.util.Arrays.equals(method.getGenericParameterTypes(), method.getParameterTypes());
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

    /** Tells whether the method tests this slot for null, or its Javadoc allows that. */
    boolean takesNullIn(int slot) {
        return Json.<List<Double>>get(facts, "nullable").contains(slot - 1.0);
    }

    /** Of what {@code Comparable} and {@code Comparator} return, only the sign is promised. */
    boolean promisesOnlyTheSignOf(Object result) {
        return result instanceof Integer && method.getName().matches("compare(To)?([A-Z].*)?");
    }

    Object invoke(Object[] slots) throws ReflectiveOperationException {
        Object[] arguments = java.util.Arrays.copyOfRange(slots, 1, slots.length);
        if (method instanceof Constructor) {
            return ((Constructor<?>) method).newInstance(arguments);
        }
        return ((Method) method).invoke(slots[0], arguments);
    }
}
