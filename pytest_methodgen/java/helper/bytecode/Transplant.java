package methodgen;

import static java.util.stream.Collectors.toList;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Makes the build's class with a candidate's methods in it, which a JVM accepts in place of the one that it has. */
final class Transplant {
    private Transplant() {
    }

    /** Gives null if the candidate has changed anything but the methods with these names and descriptors, and their lambdas. */
    static byte[] of(byte[] file, byte[] changed, Set<String> names, String id) {
        if (!Arrays.equals(allBut(names, read(file)), allBut(names, read(changed)))) {
            return null;
        }
        ClassNode built = read(file);
        // Objects of the build's lambdas may be alive, so those stay, and the candidate's get names of their own.
        for (MethodNode method : withTheirLambdas(read(changed), method -> names.contains(method.name + method.desc), id)) {
            if (!isLambda(method)) {
                built.methods.replaceAll(old -> old.name.equals(method.name) && old.desc.equals(method.desc) ? method : old);
                continue;
            }
            // A JVM lets a class gain a private method only if it is static or final.
            boolean isStatic = (method.access & Opcodes.ACC_STATIC) != 0;
            boolean isInterface = (built.access & Opcodes.ACC_INTERFACE) != 0;
            if (!isStatic && isInterface || built.methods.stream().anyMatch(old -> old.name.equals("$deserializeLambda$"))) {
                return null;
            }
            method.access |= isStatic ? 0 : Opcodes.ACC_FINAL;
            built.methods.add(method);
        }
        // The JVM merges the old constant pool with the new, which is quick only if they begin alike.
        ClassWriter writer = new ClassWriter(new ClassReader(file), 0);
        built.accept(writer);
        return writer.toByteArray();
    }

    /** Gives a class's fields and its other methods, in a form that the numbering of its lambdas does not change. */
    private static byte[] allBut(Set<String> names, ClassNode kind) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(kind.version, kind.access, kind.name, null, kind.superName, null);
        kind.fields.forEach(field -> field.accept(writer));
        withTheirLambdas(kind, method -> !isLambda(method) && !names.contains(method.name + method.desc), "").forEach(one -> one.accept(writer));
        return withoutDebugTables(writer.toByteArray());
    }

    /** Gives the chosen methods, and then their lambdas, which are numbered anew and marked with {@code id}. */
    private static List<MethodNode> withTheirLambdas(ClassNode kind, Predicate<MethodNode> isChosen, String id) {
        Map<String, MethodNode> lambdas = new HashMap<>();
        kind.methods.stream().filter(Transplant::isLambda).forEach(lambda -> lambdas.put(lambda.name, lambda));
        List<MethodNode> found = kind.methods.stream().filter(isChosen).collect(toList());
        for (int at = 0; at < found.size(); at++) {
            for (AbstractInsnNode step : found.get(at).instructions) {
                Object[] arguments = step instanceof InvokeDynamicInsnNode ? ((InvokeDynamicInsnNode) step).bsmArgs : new Object[0];
                Handle call = arguments.length > 1 && arguments[1] instanceof Handle ? (Handle) arguments[1] : null;
                MethodNode lambda = call != null && call.getOwner().equals(kind.name) ? lambdas.get(call.getName()) : null;
                if (lambda != null && !found.contains(lambda)) {
                    lambda.name = "lambda$" + id + "$" + found.size();
                    found.add(lambda);
                }
                if (lambda != null) {
                    arguments[1] = new Handle(call.getTag(), kind.name, lambda.name, call.getDesc(), call.isInterface());
                }
            }
        }
        return found;
    }

    private static boolean isLambda(MethodNode method) {
        return (method.access & Opcodes.ACC_SYNTHETIC) != 0 && method.name.startsWith("lambda$");
    }

    private static byte[] withoutDebugTables(byte[] bytes) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(bytes).accept(writer, ClassReader.SKIP_DEBUG);
        return writer.toByteArray();
    }

    private static ClassNode read(byte[] bytes) {
        ClassNode kind = new ClassNode();
        new ClassReader(bytes).accept(kind, 0);
        return kind;
    }
}
