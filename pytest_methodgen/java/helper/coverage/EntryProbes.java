package methodgen;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Starts each method with a probe. JaCoCo's own miss a method that throws before it reaches the first of them. */
final class EntryProbes extends ClassVisitor {
    private final List<Map<String, Object>> table;
    private final String folder;
    private String owner;

    EntryProbes(ClassVisitor next, List<Map<String, Object>> table, String folder) {
        super(Opcodes.ASM9, next);
        this.table = table;
        this.folder = folder;
    }

    @Override
    public void visit(int version, int access, String name, String signature, String parent, String[] interfaces) {
        owner = name.replace('/', '.');
        super.visit(version, access, name, signature, parent, interfaces);
    }

    @Override
    public MethodVisitor visitMethod(int access, String name, String descriptor, String signature, String[] thrown) {
        MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
        if ((access & Opcodes.ACC_SYNTHETIC) != 0) {
            return next;
        }
        Map<String, Object> probe = Json.object("folder", folder, "owner", owner, "name", name, "line", null,
                "parameters", Stream.of(Type.getArgumentTypes(descriptor)).map(Type::getClassName).collect(toList()));
        return new MethodVisitor(api, next) {
            @Override
            public void visitCode() {
                super.visitCode();
                visitLdcInsn(table.size());
                visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Probes", "enter", "(I)V", false);
                table.add(probe);
            }

            @Override
            public void visitLineNumber(int line, Label start) {
                probe.putIfAbsent("line", line);
                super.visitLineNumber(line, start);
            }

            @Override
            public void visitMaxs(int stack, int locals) {
                super.visitMaxs(Math.max(stack, 1), locals);
            }
        };
    }
}
