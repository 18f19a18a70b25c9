package methodgen;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FieldInsnNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;

/** Tells whether one version of a constructor or static initialiser can stand in for another. */
final class Initialisers {
    private Initialisers() {
    }

    /** Tells whether {@code longer} has all statements of {@code shorter}, and no other that names a shared field. */
    static boolean onlyAdds(List<Statement> shorter, List<Statement> longer, Set<String> sharedFields) {
        int matched = 0;
        for (Statement statement : longer) {
            if (matched < shorter.size() && shorter.get(matched).code.equals(statement.code)) {
                matched++;
            } else if (statement.fields.stream().anyMatch(sharedFields::contains)) {
                return false;
            }
        }
        return matched == shorter.size();
    }

    /** Splits a method, which was read with expanded frames, wherever its stack is empty. */
    static List<Statement> statementsOf(ClassSet set, String owner, MethodNode method) {
        List<Statement> statements = new ArrayList<>();
        if (method == null) {
            return statements;
        }
        AnalyzerAdapter frame = new AnalyzerAdapter(owner, method.access, method.name, method.desc, null);
        MethodNode part = new MethodNode(0, "statement", "()V", null, null);
        for (AbstractInsnNode step : method.instructions) {
            step.accept(frame);
            if (step.getOpcode() < 0 || step.getOpcode() == Opcodes.RETURN) {
                continue;
            }
            boolean jumps = step instanceof JumpInsnNode || step instanceof TableSwitchInsnNode
                    || step instanceof LookupSwitchInsnNode;
            part.instructions.add(jumps ? new InsnNode(step.getOpcode()) : step.clone(new HashMap<>()));
            if (frame.stack != null && frame.stack.isEmpty() || step.getOpcode() == Opcodes.ATHROW) {
                statements.add(new Statement(set, owner, part));
                part = new MethodNode(0, "statement", "()V", null, null);
            }
        }
        method.instructions.resetLabels();
        return statements;
    }

    static final class Statement {
        private final List<String> code;
        private final List<String> fields = new ArrayList<>();

        Statement(ClassSet set, String owner, MethodNode part) {
            code = set.codeOf(owner, part);
            for (AbstractInsnNode step : part.instructions) {
                if (step instanceof FieldInsnNode && ((FieldInsnNode) step).owner.equals(owner)) {
                    fields.add(((FieldInsnNode) step).name);
                }
            }
        }
    }
}
