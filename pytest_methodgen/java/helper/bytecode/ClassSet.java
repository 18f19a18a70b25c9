package methodgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * The classes of some source files, before or after a patch. javac numbers lambdas, accessors and local classes
 * through a whole file, so these count as part of the method that uses them.
 */
final class ClassSet implements Opcodes {
    /** The keys of these two are internal names. */
    final Map<String, byte[]> files = new TreeMap<>();
    final Map<String, ClassNode> classes = new TreeMap<>();

    private final List<String> pinned;
    private final Map<String, String> parameterNames = new HashMap<>();
    private final Map<String, ClassNode> synthetics = new HashMap<>();

    /** The request has the paths of the old classes, and the bytes of the new ones. */
    ClassSet(Map<String, Object> request, boolean isNew) throws IOException {
        pinned = Json.get(request, "pinned");
        for (Map.Entry<String, String> entry
                : Json.<Map<String, String>>get(request, isNew ? "new" : "old").entrySet()) {
            String value = entry.getValue();
            files.put(entry.getKey(), isNew ? Base64.getDecoder().decode(value) : Files.readAllBytes(Paths.get(value)));
        }
        files.forEach((name, bytes) -> classes.put(name, withoutDebugTables(bytes)));
    }

    private ClassNode withoutDebugTables(byte[] bytes) {
        ClassNode kind = new ClassNode();
        new ClassReader(bytes).accept(kind, ClassReader.SKIP_FRAMES);
        for (MethodNode method : kind.methods) {
            parameterNames.put(key(kind, method), namesOfParameters(method));
            for (AbstractInsnNode step : method.instructions.toArray()) {
                if (step instanceof LineNumberNode) {
                    method.instructions.remove(step);
                }
            }
            method.localVariables = null;
            method.parameters = null;
            if (isSynthetic(method.access)) {
                synthetics.put(key(kind, method), holding(kind, method));
            }
        }
        return kind;
    }

    /** Frameworks read these from either table. */
    private static String namesOfParameters(MethodNode method) {
        int slots = (Type.getArgumentsAndReturnSizes(method.desc) >> 2) - ((method.access & ACC_STATIC) == 0 ? 0 : 1);
        StringBuilder names = new StringBuilder();
        if (method.parameters != null) {
            method.parameters.forEach(one -> names.append(one.name).append(one.access).append(' '));
        }
        if (method.localVariables != null) {
            method.localVariables.stream().filter(one -> one.index < slots).map(one -> one.index + one.name).sorted()
                    .forEachOrdered(names::append);
        }
        return names.toString();
    }

    static String key(ClassNode kind, MethodNode method) {
        return kind.name + "." + method.name + method.desc;
    }

    /** A local class that is pinned holds a masked method, and counts as a class of its own. */
    boolean isLocal(String name) {
        ClassNode kind = classes.get(name);
        if (kind == null || pinned.stream().anyMatch(owner -> (owner + "$").startsWith(name + "$"))) {
            return false;
        }
        return kind.outerClass != null
                || kind.innerClasses.stream().anyMatch(one -> one.name.equals(name) && one.outerName != null
                        && isLocal(one.outerName));
    }

    /** Gives the methods that the source declares, with the static initialiser, by name and descriptor. */
    Map<String, MethodNode> methodsOf(String name) {
        Map<String, MethodNode> methods = new LinkedHashMap<>();
        classes.get(name).methods.stream().filter(method -> !isSynthetic(method.access))
                .forEach(method -> methods.put(method.name + method.desc, method));
        return methods;
    }

    /** Gives a method's code with that of its lambdas, accessors and local classes, whatever their numbers. */
    List<String> codeOf(String owner, MethodNode method) {
        if (method == null) {
            return Collections.emptyList();
        }
        List<ClassNode> reached = new ArrayList<>(Collections.singletonList(holding(classes.get(owner), method)));
        Remapper byOrder = new Remapper(ASM9) {
            @Override
            public String map(String name) {
                return isLocal(name) ? name.replaceAll("\\$\\d+", "#") + placeOf(classes.get(name)) : name;
            }

            @Override
            public String mapMethodName(String holder, String name, String descriptor) {
                ClassNode synthetic = synthetics.get(holder + "." + name + descriptor);
                return synthetic == null ? name : placeOf(synthetic);
            }

            private String placeOf(ClassNode part) {
                if (!reached.contains(part)) {
                    reached.add(part);
                }
                return "#" + reached.indexOf(part);
            }
        };
        List<String> parts = new ArrayList<>();
        for (int at = 0; at < reached.size(); at++) {
            ClassWriter writer = new ClassWriter(0);
            reached.get(at).accept(new ClassRemapper(writer, byOrder));
            parts.add(text(writer.toByteArray()));
        }
        return parts;
    }

    /** Gives a class without its code and its synthetic members. Of private members it has only the chosen ones. */
    String declarationsOf(String name, Predicate<String> isChosen) {
        ClassWriter writer = new ClassWriter(0);
        new ClassReader(files.get(name)).accept(new ClassVisitor(ASM9, writer) {
            @Override
            public void visitNestMember(String member) {
                // Member classes are compared one by one.
            }

            @Override
            public void visitInnerClass(String inner, String outer, String simpleName, int access) {
                if (inner.equals(name)) {
                    super.visitInnerClass(inner, outer, simpleName, access);
                }
            }

            @Override
            public FieldVisitor visitField(int access, String field, String type, String signature, Object value) {
                boolean counts = (access & ACC_SYNTHETIC) == 0 && ((access & ACC_PRIVATE) == 0 || isChosen.test(field));
                return counts ? super.visitField(access, field, type, signature, value) : null;
            }

            @Override
            public MethodVisitor visitMethod(int access, String method, String type, String signature,
                    String[] thrown) {
                boolean counts = !isSynthetic(access) && !method.equals("<clinit>")
                        && ((access & ACC_PRIVATE) == 0 || isChosen.test(method + type));
                return counts ? super.visitMethod(access, method, type, signature, thrown) : null;
            }
        }, ClassReader.SKIP_CODE | ClassReader.SKIP_DEBUG);
        return text(writer.toByteArray());
    }

    String parameterNamesOf(String owner, String method) {
        return parameterNames.getOrDefault(owner + "." + method, "");
    }

    /** Gives a class file without its debug tables, or its name if there is no such class. */
    byte[] bytecodeOf(String name) {
        ClassWriter writer = new ClassWriter(0);
        if (!files.containsKey(name)) {
            return name.getBytes(UTF_8);
        }
        new ClassReader(files.get(name)).accept(writer, ClassReader.SKIP_DEBUG);
        return writer.toByteArray();
    }

    private static ClassNode holding(ClassNode kind, MethodNode method) {
        ClassNode holder = new ClassNode();
        holder.visit(kind.version, 0, kind.name, null, null, null);
        holder.methods.add(method);
        return holder;
    }

    private static boolean isSynthetic(int access) {
        return (access & (ACC_SYNTHETIC | ACC_BRIDGE)) == ACC_SYNTHETIC;
    }

    private static String text(byte[] bytes) {
        return new String(bytes, java.nio.charset.StandardCharsets.ISO_8859_1);
    }
}
