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
                ? transplant(Files.readAllBytes(fileOf(folder, owner)), read(classes.get(owner)), method, id) : null;
        return Json.object("digest", differing.isEmpty() ? "" : id, "switched", switched);
    }

    /** Gives null if the body has changed anything but its method and its lambdas. */
    private static byte[] transplant(byte[] file, ClassNode candidate, String name, String id) {
        ClassNode built = read(file);
        if (!Arrays.equals(whatJavacAdded(built), whatJavacAdded(candidate))) {
            return null;
        }
        Map<String, MethodNode> lambdas = new HashMap<>();
        candidate.methods.stream().filter(Transplant::isLambda).forEach(lambda -> lambdas.put(lambda.name, lambda));
        List<MethodNode> moved = candidate.methods.stream().filter(method -> method.name.equals(name)).collect(toList());
        for (MethodNode method : moved) {
            built.methods.replaceAll(old -> old.name.equals(name) && old.desc.equals(method.desc) ? method : old);
        }
        // Objects of the build's lambdas may be alive, so those stay, and the candidate's get names of their own.
        for (int at = 0; at < moved.size(); at++) {
            for (AbstractInsnNode step : moved.get(at).instructions) {
                Object[] arguments = step instanceof InvokeDynamicInsnNode ? ((InvokeDynamicInsnNode) step).bsmArgs : null;
                Handle call = arguments != null && arguments.length > 1 && arguments[1] instanceof Handle ? (Handle) arguments[1] : null;
                MethodNode lambda = call != null && call.getOwner().equals(built.name) ? lambdas.get(call.getName()) : null;
                if (lambda == null) {
                    continue;
                }
                if (!moved.contains(lambda)) {
                    lambda.name += "$" + id;
                    // A JVM lets a class gain a private method only if it is static or final.
                    lambda.access |= (lambda.access & Opcodes.ACC_STATIC) == 0 ? Opcodes.ACC_FINAL : 0;
                    moved.add(lambda);
                    built.methods.add(lambda);
                }
                arguments[1] = new Handle(call.getTag(), call.getOwner(), lambda.name, call.getDesc(), call.isInterface());
            }
        }
        boolean renamesSerialisable = moved.stream().anyMatch(Transplant::isLambda)
                && built.methods.stream().anyMatch(method -> method.name.equals("$deserializeLambda$"));
        boolean isFinalInInterface = (built.access & Opcodes.ACC_INTERFACE) != 0
                && moved.stream().anyMatch(method -> (method.access & Opcodes.ACC_FINAL) != 0);
        // The JVM merges the old constant pool with the new, which is quick only if they begin alike.
        ClassWriter writer = new ClassWriter(new ClassReader(file), 0);
        built.accept(writer);
        return renamesSerialisable || isFinalInInterface ? null : writer.toByteArray();
    }

    /** A body can add a field, as an assertion does, or change the accessors that nested classes call. */
    private static byte[] whatJavacAdded(ClassNode kind) {
        ClassWriter writer = new ClassWriter(0);
        writer.visit(kind.version, kind.access, kind.name, null, kind.superName, null);
        kind.fields.forEach(field -> field.accept(writer));
        kind.methods.stream().filter(method -> (method.access & Opcodes.ACC_SYNTHETIC) != 0 && !isLambda(method))
                .forEach(method -> method.accept(writer));
        return withoutDebugTables(writer.toByteArray());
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
