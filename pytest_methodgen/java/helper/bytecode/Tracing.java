package methodgen;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.tree.*;

/** Adds the calls of {@code Hook} to a method, and reads from its code which inputs may matter to it. */
final class Tracing implements Opcodes {
    static final String HOOK = "methodgen/Hook";
    private static final int LONGEST_TRACED = 4000;

    private Tracing() {
    }

    /** Makes a method report its receiver and arguments, and mark the calls that it makes of itself. */
    static void reportCalls(String owner, MethodNode method, int subject) {
        for (AbstractInsnNode step : method.instructions.toArray()) {
            MethodInsnNode call = step instanceof MethodInsnNode ? (MethodInsnNode) step : null;
            if (call != null && call.owner.equals(owner) && call.name.equals(method.name) && call.desc.equals(method.desc)) {
                method.instructions.insertBefore(step, hook("recursing", "()V"));
            }
        }
        MethodNode start = new MethodNode();
        GeneratorAdapter code = new GeneratorAdapter(start, method.access, method.name, method.desc);
        code.push(subject);
        if ((method.access & ACC_STATIC) != 0 || method.name.equals("<init>")) {
            code.visitInsn(ACONST_NULL);
        } else {
            code.loadThis();
        }
        code.loadArgArray();
        start.instructions.add(hook("enter", "(ILjava/lang/Object;[Ljava/lang/Object;)V"));
        method.instructions.insert(start.instructions);
    }

    /** Puts a step before each jump and each way out. Steps show the path that a call took, and limit its length. */
    static void countSteps(MethodNode method) {
        AbstractInsnNode[] steps = method.instructions.toArray();
        for (int at = 0; at < steps.length && steps.length < LONGEST_TRACED && !method.name.equals("<clinit>"); at++) {
            if (steps[at].getOpcode() >= IFEQ && steps[at].getOpcode() <= RETURN || steps[at] instanceof JumpInsnNode
                    || steps[at].getOpcode() == ATHROW) {
                int place = ((method.name + method.desc).hashCode() + at) * 0x9E3779B9 >>> 17;
                method.instructions.insertBefore(steps[at], new IntInsnNode(SIPUSH, place));
                method.instructions.insertBefore(steps[at], hook("step", "(I)V"));
            }
        }
    }

    /** Counts how deep the calls nest. A handler cannot span a constructor's call of super, so those are left out. */
    static void countDepth(MethodNode method) {
        if (method.name.startsWith("<") || method.instructions.size() == 0) {
            return;
        }
        for (AbstractInsnNode step : method.instructions.toArray()) {
            if (step.getOpcode() >= IRETURN && step.getOpcode() <= RETURN) {
                method.instructions.insertBefore(step, hook("ascend", "()V"));
            }
        }
        LabelNode start = new LabelNode();
        LabelNode handler = new LabelNode();
        method.instructions.insert(start);
        method.instructions.insert(hook("descend", "()V"));
        method.instructions.add(handler);
        method.instructions.add(new FrameNode(F_NEW, 0, new Object[0], 1, new Object[] {"java/lang/Throwable"}));
        method.instructions.add(hook("ascend", "()V"));
        method.instructions.add(new InsnNode(ATHROW));
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, handler, handler, null));
    }

    static void watchOverflow(MethodNode method) {
        for (AbstractInsnNode step : method.instructions.toArray()) {
            int place = step.getOpcode() - IADD;
            if (place >= 0 && step.getOpcode() <= LMUL && place % 4 < 2) {
                String name = new String[] {"add", "subtract", "multiply"}[place / 4];
                method.instructions.set(step, hook(name, place % 4 == 0 ? "(II)I" : "(JJ)J"));
            }
        }
    }

    /** Gives the places of the parameters that the method compares with null. */
    static List<Integer> nullTested(MethodNode method) {
        List<Integer> places = new ArrayList<>();
        Type[] parameters = Type.getArgumentTypes(method.desc);
        for (int at = 0, slot = (method.access & ACC_STATIC) == 0 ? 1
                : 0; at < parameters.length; slot += parameters[at++].getSize()) {
            for (AbstractInsnNode step : method.instructions) {
                int next = step.getNext() == null ? NOP : step.getNext().getOpcode();
                if (step.getOpcode() == ALOAD && ((VarInsnNode) step).var == slot && (next == IFNULL || next == IFNONNULL)) {
                    places.add(at);
                }
            }
        }
        return places;
    }

    /** Numbers are given as text with a mark, since JSON would round a long. */
    static List<Object> constantsOf(Stream<MethodNode> methods) {
        Set<Object> found = new LinkedHashSet<>();
        methods.flatMap(method -> Stream.of(method.instructions.toArray())).flatMap(Tracing::constantsOf)
                .filter(value -> value instanceof Number || value instanceof String)
                .forEachOrdered(value -> found.add((value instanceof Number ? "#" : "'") + value));
        return new ArrayList<>(found);
    }

    private static Stream<?> constantsOf(AbstractInsnNode step) {
        if (step instanceof LdcInsnNode) {
            return Stream.of(((LdcInsnNode) step).cst);
        } else if (step instanceof LookupSwitchInsnNode) {
            return ((LookupSwitchInsnNode) step).keys.stream();
        } else if (step instanceof TableSwitchInsnNode) {
            return Stream.iterate(((TableSwitchInsnNode) step).min, key -> key + 1)
                    .limit(((TableSwitchInsnNode) step).labels.size());
        } else if (step.getOpcode() == BIPUSH || step.getOpcode() == SIPUSH) {
            return Stream.of(((IntInsnNode) step).operand);
        }
        return step.getOpcode() >= ICONST_2 && step.getOpcode() <= ICONST_5 ? Stream.of(step.getOpcode() - ICONST_0)
                : Stream.empty();
    }

    private static MethodInsnNode hook(String name, String descriptor) {
        return new MethodInsnNode(INVOKESTATIC, HOOK, name, descriptor);
    }
}
