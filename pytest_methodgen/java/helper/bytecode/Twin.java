package methodgen;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;
import org.objectweb.asm.tree.*;

/**
 * Makes classes hold both the true and the candidate's code of each method that a patch changes, so that either can
 * run on the same objects. {@code Hook.isCandidate} chooses between them.
 */
public final class Twin implements Function<Map<String, Object>, Map<String, Object>> {
    private static final int MOST_SUBJECTS = 50;
    private static final int KIND_OF_METHOD = Opcodes.ACC_STATIC | Opcodes.ACC_ABSTRACT | Opcodes.ACC_NATIVE;

    /** The patch has changed so much that the true code's objects cannot serve the candidate's. */
    private static final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1;

        Unfit(String what, ClassNode kind) {
            super("the answer " + what + " of " + kind.name.replace('/', '.'));
        }
    }

    @Override
    public Map<String, Object> apply(Map<String, Object> request) {
        try {
            return merge(new ClassSet(request, false), new ClassSet(request, true));
        } catch (Unfit unfit) {
            return Json.object("unfit", unfit.getMessage());
        } catch (IOException unreadable) {
            throw new IllegalStateException(unreadable);
        }
    }

    private static Map<String, Object> merge(ClassSet before, ClassSet after) {
        Map<String, ClassNode> merged = new TreeMap<>();
        Map<String, ClassNode> candidate = renamed(after);
        candidate.forEach((name, kind) -> merged.put(name, before.files.containsKey(name) ? read(before.files.get(name)) : kind));
        Map<MethodNode, MethodNode> changed = new java.util.LinkedHashMap<>();
        List<ClassNode> inBoth = merged.values().stream().filter(kind -> kind != candidate.get(kind.name)).collect(toList());
        long methodsInAll = inBoth.stream().flatMap(kind -> changedKeys(kind.name, before, after).stream())
                .filter(key -> !key.startsWith("<init>")).count();
        List<String> oneSided = new ArrayList<>();
        for (ClassNode kind : inBoth) {
            ClassNode other = candidate.get(kind.name);
            Stream.concat(namesOnlyIn(kind, other), namesOnlyIn(other, kind))
                    .forEach(name -> oneSided.add(kind.name.replace('/', '.') + "." + name));
            changed.putAll(changedMethods(kind, other, before, after, methodsInAll));
        }
        Map<MethodNode, ClassNode> owners = new HashMap<>();
        merged.values().forEach(kind -> kind.methods.forEach(method -> owners.put(method, kind)));
        List<MethodNode> subjects = withCallers(new ArrayList<>(changed.keySet()), merged, owners);
        List<Object> described = new ArrayList<>();
        for (MethodNode method : subjects) {
            described.add(Json.object("owner", owners.get(method).name.replace('/', '.'), "name", method.name,
                    "parameters", Changes.parametersOf(method), "null_tested", Tracing.nullTested(method)));
        }
        List<Object> constants = Tracing.constantsOf(Stream.concat(changed.keySet().stream(), changed.values().stream()));
        List<Object> further = Tracing.constantsOf(merged.values().stream().flatMap(kind -> kind.methods.stream()));

        merged.values().stream().filter(kind -> !candidate.containsValue(kind))
                .forEach(kind -> kind.methods.forEach(Tracing::watchOverflow));
        changed.forEach((truth, other) -> join(owners.get(truth).name, truth, other));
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
        return Json.object("files", files, "subjects", described, "constants", constants, "further_constants", further,
                "one_sided", oneSided);
    }

    /** Names the members that other classes can see in one version of a class, and that the other version lacks. */
    private static Stream<String> namesOnlyIn(ClassNode kind, ClassNode other) {
        Stream<String> fields = kind.fields.stream()
                .filter(field -> !isHidden(field.access) && fieldLike(field, other) == null).map(field -> field.name);
        return Stream.concat(fields, kind.methods.stream()
                .filter(method -> !isHidden(method.access) && find(other, method.name + method.desc) == null)
                .map(method -> method.name + method.desc.replaceFirst("\\).*", ")")));
    }

    private static List<String> changedKeys(String name, ClassSet before, ClassSet after) {
        Map<String, MethodNode> present = after.methodsOf(name);
        List<String> keys = new ArrayList<>();
        before.methodsOf(name).forEach((key, method) -> {
            if (present.containsKey(key) && !method.name.equals("<clinit>")
                    && !before.codeOf(name, method).equals(after.codeOf(name, present.get(key)))) {
                keys.add(key);
            }
        });
        return keys;
    }

    /** Pairs each changed method whose signature still stands with the candidate's, and settles the initialisers. */
    private static Map<MethodNode, MethodNode> changedMethods(ClassNode built, ClassNode other, ClassSet before, ClassSet after,
            long methodsInAll) {
        if (!built.superName.equals(other.superName) || !built.interfaces.equals(other.interfaces)) {
            throw new Unfit("changes the supertypes", built);
        }
        List<String> keys = changedKeys(built.name, before, after);
        shareInitialiser("<clinit>()V", built, other, before, after);
        List<FieldNode> added = other.fields.stream().filter(field -> fieldLike(field, built) == null
                && (field.access & Opcodes.ACC_STATIC) == 0).collect(toList());
        List<String> constructors = keys.stream().filter(key -> key.startsWith("<init>")).collect(toList());
        boolean showsMore = namesOnlyIn(other, built).anyMatch(name -> !name.startsWith("<"));
        long users = showsMore ? methodsInAll : keys.size() - constructors.size();
        if (!added.isEmpty() && users > 0) {
            // The tests' objects are made by the true code, which does not keep a new field up to date.
            if (users > 1 || added.stream().anyMatch(field -> field.name.startsWith("val$"))) {
                throw new Unfit("adds state to the objects", built);
            }
            constructors.forEach(key -> shareInitialiser(key, built, other, before, after));
            keys.removeAll(constructors);
        }
        Map<MethodNode, MethodNode> pairs = new java.util.LinkedHashMap<>();
        for (String key : keys) {
            MethodNode truth = find(built, key);
            if (((truth.access ^ find(other, key).access) & KIND_OF_METHOD) != 0) {
                throw new Unfit("changes the kind of a method", built);
            } else if (truth.instructions.size() > 0) {
                pairs.put(truth, find(other, key));
            }
        }
        return pairs;
    }

    /** Both sides run one initialiser, so one of the two must do all that the other does. */
    private static void shareInitialiser(String key, ClassNode built, ClassNode other, ClassSet before, ClassSet after) {
        String name = built.name;
        if (before.codeOf(name, before.methodsOf(name).get(key)).equals(after.codeOf(name, after.methodsOf(name).get(key)))) {
            return;
        }
        List<Initialisers.Statement> ours = Initialisers.statementsOf(before, name, find(read(before.files.get(name)), key));
        List<Initialisers.Statement> theirs = Initialisers.statementsOf(after, name, find(read(after.files.get(name)), key));
        Set<String> shared = other.fields.stream().filter(field -> fieldLike(field, built) != null).map(field -> field.name)
                .collect(toSet());
        if (shared.size() < other.fields.size() && Initialisers.onlyAdds(ours, theirs, shared)) {
            built.methods.remove(find(built, key));
            built.methods.add(find(other, key));
        } else if (shared.size() == built.fields.size() || !Initialisers.onlyAdds(theirs, ours, shared)) {
            throw new Unfit("changes the initialisation", built);
        }
    }

    /** Gives the candidate's classes, with new names for all that javac numbers, since the true file has its own. */
    private static Map<String, ClassNode> renamed(ClassSet after) {
        List<ClassNode> kinds = after.files.values().stream().map(Twin::read).collect(toList());
        Map<String, String> names = new HashMap<>();
        for (ClassNode kind : kinds) {
            if (after.isLocal(kind.name)) {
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

    private static MethodNode find(ClassNode kind, String key) {
        return kind.methods.stream().filter(method -> key.equals(method.name + method.desc)).findAny().orElse(null);
    }

    private static FieldNode fieldLike(FieldNode field, ClassNode kind) {
        return kind.fields.stream().filter(own -> own.name.equals(field.name) && own.desc.equals(field.desc)).findAny().orElse(null);
    }

    /** Gives the changed methods and, for private ones, the nearest methods that are not and that lead to them. */
    private static List<MethodNode> withCallers(List<MethodNode> changed, Map<String, ClassNode> kinds, Map<MethodNode,
            ClassNode> owners) {
        List<MethodNode> reached = new ArrayList<>(changed);
        for (int at = 0; at < reached.size(); at++) {
            MethodNode callee = reached.get(at);
            String name = owners.get(callee).name + callee.name + callee.desc;
            kinds.values().stream().flatMap(kind -> kind.methods.stream())
                    .filter(method -> isHidden(callee.access) && !reached.contains(method) && calls(method, name))
                    .forEachOrdered(reached::add);
        }
        return reached.stream().filter(method -> changed.contains(method) || !isHidden(method.access)
                && !method.name.equals("<clinit>")).limit(MOST_SUBJECTS).collect(toList());
    }

    private static boolean isHidden(int access) {
        return (access & (Opcodes.ACC_PRIVATE | Opcodes.ACC_SYNTHETIC)) != 0;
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

    /** Adds the members that only the candidate has, and opens the others to it as far as it has opened them. */
    private static void adopt(ClassNode built, ClassNode candidate) {
        for (MethodNode method : new ArrayList<>(candidate.methods)) {
            MethodNode own = find(built, method.name + method.desc);
            if (own == null) {
                built.methods.add(method);
            } else {
                own.access = opened(own.access, method.access);
            }
        }
        for (FieldNode field : new ArrayList<>(candidate.fields)) {
            FieldNode own = fieldLike(field, built);
            if (own == null) {
                built.fields.add(field);
            } else {
                own.access = opened(own.access, field.access);
            }
        }
        built.access = opened(built.access, candidate.access);
        built.innerClasses.addAll(new ArrayList<>(candidate.innerClasses));
        built.nestMembers = union(built.nestMembers, candidate.nestMembers);
        built.permittedSubclasses = union(built.permittedSubclasses, candidate.permittedSubclasses);
    }

    private static int opened(int own, int theirs) {
        int kept = own & (theirs | ~(Opcodes.ACC_PRIVATE | Opcodes.ACC_FINAL));
        int visible = (own | theirs) & (Opcodes.ACC_PUBLIC | Opcodes.ACC_PROTECTED);
        return (kept & Opcodes.ACC_PRIVATE) != 0 ? kept : kept & ~Opcodes.ACC_PROTECTED | Integer.lowestOneBit(visible);
    }

    private static List<String> union(List<String> own, List<String> theirs) {
        return theirs == null ? own : Stream.concat(theirs.stream(), own == null ? Stream.empty() : own.stream()).distinct()
                .collect(toList());
    }

    private static ClassNode read(byte[] bytes) {
        ClassNode kind = new ClassNode();
        new ClassReader(bytes).accept(kind, ClassReader.EXPAND_FRAMES);
        return kind;
    }
}
