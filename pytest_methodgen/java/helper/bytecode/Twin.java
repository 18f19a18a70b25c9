package methodgen;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;
import org.objectweb.asm.tree.*;

/**
 * Makes a file's classes hold both the true body and a candidate's, so that either can run on the same objects.
 * {@code Hook.isCandidate} chooses between them.
 */
public final class Twin implements BiFunction<Map<String, Object>, Map<String, byte[]>, Map<String, Object>> {
    private static final int MOST_SUBJECTS = 50;

    @Override
    public Map<String, Object> apply(Map<String, Object> target, Map<String, byte[]> classes) {
        try {
            return merge(target, new TreeMap<>(classes));
        } catch (IOException | RuntimeException unfit) {
            return Json.object("problem", unfit.getMessage());
        }
    }

    private static Map<String, Object> merge(Map<String, Object> target, Map<String, byte[]> classes) throws IOException {
        String owner = Json.<String>get(target, "owner").replace('.', '/');
        Map<String, ClassNode> merged = new TreeMap<>();
        Map<String, ClassNode> candidate = renamed(classes, owner);
        for (ClassNode kind : candidate.values()) {
            Path file = Paths.get(Json.get(target, "folder"), kind.name + ".class");
            merged.put(kind.name, Files.exists(file) ? read(Files.readAllBytes(file)) : kind);
        }
        MethodNode truth = find(merged.get(owner), target);
        MethodNode other = find(candidate.get(owner), target);
        Map<MethodNode, ClassNode> owners = new HashMap<>();
        merged.values().forEach(kind -> kind.methods.forEach(method -> owners.put(method, kind)));
        List<MethodNode> subjects = withCallers(truth, merged, owners);
        List<Object> described = new ArrayList<>();
        for (MethodNode method : subjects) {
            described.add(Json.object("owner", owners.get(method).name.replace('/', '.'), "name", method.name,
                    "parameters", parametersOf(method), "null_tested", Tracing.nullTested(method)));
        }
        List<Object> constants = Tracing.constantsOf(Stream.of(truth, other));
        List<Object> further = Tracing.constantsOf(merged.values().stream().flatMap(kind -> kind.methods.stream()));

        merged.values().stream().filter(kind -> !candidate.containsValue(kind))
                .forEach(kind -> kind.methods.forEach(Tracing::watchOverflow));
        join(owner, truth, other);
        candidate.values().forEach(kind -> adopt(merged.get(kind.name), kind));
        for (MethodNode method : subjects) {
            Tracing.reportCalls(owners.get(method).name, method, subjects.indexOf(method));
        }
        Map<String, byte[]> files = new TreeMap<>();
        for (ClassNode kind : merged.values()) {
            kind.methods.forEach(Tracing::countSteps);
            kind.methods.forEach(Tracing::countDepth);
            ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
            kind.accept(writer);
            files.put(kind.name + ".class", writer.toByteArray());
        }
        return Json.object("files", files, "subjects", described, "constants", constants, "further_constants", further);
    }

    /** Gives the candidate's classes, with new names for all that javac numbers, since the true file has its own. */
    private static Map<String, ClassNode> renamed(Map<String, byte[]> classes, String owner) {
        List<ClassNode> kinds = classes.values().stream().map(Twin::read).collect(toList());
        Map<String, String> names = new HashMap<>();
        for (ClassNode kind : kinds) {
            if (kind.name.matches(".*\\$\\d.*") && !(owner + "$").startsWith(kind.name + "$")) {
                names.put(kind.name, kind.name + "_");
            }
            kind.methods.stream().filter(method -> method.name.matches("(lambda|access)\\$.*"))
                    .forEach(method -> names.put(kind.name + "." + method.name + method.desc, method.name + "_"));
        }
        Map<String, ClassNode> renamed = new TreeMap<>();
        for (ClassNode kind : kinds) {
            ClassNode copy = new ClassNode();
            kind.accept(new ClassRemapper(copy, new SimpleRemapper(Opcodes.ASM9, names)));
            renamed.put(copy.name, copy);
        }
        return renamed;
    }

    /** javac gives the constructors of inner classes and enums more parameters than the source does. */
    private static MethodNode find(ClassNode kind, Map<String, Object> target) {
        List<String> wanted = Json.<List<String>>get(target, "parameters").stream().map(Twin::dotted).collect(toList());
        return kind.methods.stream()
                .filter(method -> method.name.equals(target.get("method")) && (method.access & Opcodes.ACC_SYNTHETIC) == 0)
                .filter(method -> Collections.indexOfSubList(parametersOf(method).stream().map(Twin::dotted).collect(toList()),
                wanted) >= 0)
                .min(Comparator.comparing(method -> parametersOf(method).size()))
                .orElseThrow(() -> new IllegalStateException("the method is not in its class"));
    }

    /** Gives the method and, if it is private, the nearest methods that are not and that lead to it. */
    private static List<MethodNode> withCallers(MethodNode target, Map<String, ClassNode> kinds, Map<MethodNode,
            ClassNode> owners) {
        List<MethodNode> reached = new ArrayList<>(Collections.singletonList(target));
        for (int at = 0; at < reached.size(); at++) {
            MethodNode callee = reached.get(at);
            String name = owners.get(callee).name + callee.name + callee.desc;
            kinds.values().stream().flatMap(kind -> kind.methods.stream())
                    .filter(method -> isHidden(callee) && !reached.contains(method) && calls(method, name))
                    .forEachOrdered(reached::add);
        }
        return reached.stream().filter(method -> method == target || !isHidden(method) && !method.name.equals("<clinit>"))
                .limit(MOST_SUBJECTS).collect(toList());
    }

    private static boolean isHidden(MethodNode method) {
        return (method.access & (Opcodes.ACC_PRIVATE | Opcodes.ACC_SYNTHETIC)) != 0;
    }

    private static boolean calls(MethodNode method, String callee) {
        for (AbstractInsnNode step : method.instructions) {
            MethodInsnNode call = step instanceof MethodInsnNode ? (MethodInsnNode) step : null;
            Object[] arguments = step instanceof InvokeDynamicInsnNode ? ((InvokeDynamicInsnNode) step).bsmArgs : new Object[0];
            Handle lambda = arguments.length > 1 && arguments[1] instanceof Handle ? (Handle) arguments[1] : null;
            if (call != null && callee.equals(call.owner + call.name + call.desc)
                    || lambda != null && callee.equals(lambda.getOwner() + lambda.getName() + lambda.getDesc())) {
                return true;
            }
        }
        return false;
    }

    /** Both bodies go into one method, which also serves a constructor with its final fields and its call of super. */
    private static void join(String owner, MethodNode truth, MethodNode other) {
        Object[] locals = new AnalyzerAdapter(owner, truth.access, truth.name, truth.desc, null).locals.stream()
                .filter(local -> local != Opcodes.TOP).toArray();
        LabelNode start = new LabelNode();
        truth.instructions.insert(new JumpInsnNode(Opcodes.IFNE, start));
        truth.instructions.insert(new MethodInsnNode(Opcodes.INVOKESTATIC, Tracing.HOOK, "isCandidate", "()Z"));
        truth.instructions.add(start);
        truth.instructions.add(new FrameNode(Opcodes.F_NEW, locals.length, locals, 0, new Object[0]));
        truth.instructions.add(new InsnNode(Opcodes.NOP));
        truth.instructions.add(other.instructions);
        truth.tryCatchBlocks.addAll(other.tryCatchBlocks);
    }

    /** Adds what javac has made for the candidate: lambdas, accessors, the flag for assertions, and local classes. */
    private static void adopt(ClassNode built, ClassNode candidate) {
        built.methods.addAll(candidate.methods.stream().filter(method -> (method.access & Opcodes.ACC_SYNTHETIC) != 0
                && built.methods.stream().noneMatch(own -> own.name.equals(method.name) && own.desc.equals(method.desc)))
                .collect(toList()));
        for (FieldNode field : new ArrayList<>(candidate.fields)) {
            if (built.fields.stream().noneMatch(own -> own.name.equals(field.name))) {
                if ((field.access & Opcodes.ACC_STATIC) == 0) {
                    throw new IllegalStateException("the body makes its class capture another variable");
                }
                built.fields.add(field);
            }
        }
        built.innerClasses.addAll(new ArrayList<>(candidate.innerClasses));
        if (candidate.nestMembers != null) {
            built.nestMembers = Stream.concat(candidate.nestMembers.stream(),
                    built.nestMembers == null ? Stream.empty() : built.nestMembers.stream()).distinct().collect(toList());
        }
    }

    private static List<String> parametersOf(MethodNode method) {
        return Stream.of(Type.getArgumentTypes(method.desc)).map(Type::getClassName).collect(toList());
    }

    private static String dotted(String name) {
        return name.replace('$', '.');
    }

    private static ClassNode read(byte[] bytes) {
        ClassNode kind = new ClassNode();
        new ClassReader(bytes).accept(kind, ClassReader.EXPAND_FRAMES);
        return kind;
    }
}
