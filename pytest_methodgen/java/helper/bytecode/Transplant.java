package methodgen;

import static java.util.stream.Collectors.toList;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InvokeDynamicInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Compares the classes of a candidate's file with the build's. It gives a digest that ignores debug tables, and the
 * build's class with the candidate's method in it, which a JVM accepts in place of the class that it has loaded.
 */
public final class Transplant implements BiFunction<Map<String, Object>, Map<String, byte[]>, Map<String, Object>> {
    @Override
    public Map<String, Object> apply(Map<String, Object> target, Map<String, byte[]> classes) {
        try {
            return compare(Paths.get(Json.<String>get(target, "folder")), Json.get(target, "owner"),
                    Json.get(target, "method"), new TreeMap<>(classes));
        } catch (Exception unreadable) {
            return null;
        }
    }

    private static Map<String, Object> compare(Path folder, String owner, String method, Map<String, byte[]> classes)
            throws Exception {
        MessageDigest digest = MessageDigest.getInstance("SHA-256");
        List<String> differing = new ArrayList<>();
        for (Map.Entry<String, byte[]> entry : classes.entrySet()) {
            Path file = fileOf(folder, entry.getKey());
            byte[] code = withoutDebugTables(entry.getValue());
            if (!Files.exists(file) || !Arrays.equals(code, withoutDebugTables(Files.readAllBytes(file)))) {
                differing.add(entry.getKey());
                digest.update(code);
            }
        }
        String id = new java.math.BigInteger(1, digest.digest()).toString(36);
        byte[] switched = differing.stream().allMatch(owner::equals)
                ? transplant(Files.readAllBytes(fileOf(folder, owner)), classes.get(owner), method, id) : null;
        return Json.object("digest", differing.isEmpty() ? "" : id, "switched", switched);
    }

    /** Gives null if the body, or an import that came with it, has changed anything but its method and its lambdas. */
    private static byte[] transplant(byte[] file, byte[] changed, String name, String id) {
        if (!Arrays.equals(allBut(name, read(file)), allBut(name, read(changed)))) {
            return null;
        }
        ClassNode built = read(file);
        // Objects of the build's lambdas may be alive, so those stay, and the candidate's get names of their own.
        for (MethodNode method : withTheirLambdas(read(changed), method -> method.name.equals(name), id)) {
            if (!isLambda(method)) {
                built.methods.replaceAll(old -> old.name.equals(name) && old.desc.equals(method.desc) ? method : old);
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
    private static byte[] allBut(String name, ClassNode kind) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(kind.version, kind.access, kind.name, null, kind.superName, null);
        kind.fields.forEach(field -> field.accept(writer));
        withTheirLambdas(kind, method -> !isLambda(method) && !method.name.equals(name), "").forEach(one -> one.accept(writer));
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

    private static Path fileOf(Path folder, String name) {
        return folder.resolve(name.replace('.', '/') + ".class");
    }
}
