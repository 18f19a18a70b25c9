package methodgen;

import java.util.function.UnaryOperator;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Makes a class's static initialiser report its start and its end. Gives null for a class that has none. */
public final class InitialiserHook implements UnaryOperator<byte[]> {
    @Override
    public byte[] apply(byte[] bytes) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        boolean[] found = {false};
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, signature, thrown);
                found[0] |= name.equals("<clinit>");
                return name.equals("<clinit>") ? new Reporter(next, reader.getClassName().replace('/', '.')) : next;
            }
        }, 0);
        return found[0] ? writer.toByteArray() : null;
    }

    private static final class Reporter extends MethodVisitor {
        private final String owner;

        Reporter(MethodVisitor next, String owner) {
            super(Opcodes.ASM9, next);
            this.owner = owner;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            visitLdcInsn(owner);
            visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Probes", "initialising", "(Ljava/lang/String;)V", false);
        }

        @Override
        public void visitInsn(int opcode) {
            if (opcode == Opcodes.RETURN) {
                visitLdcInsn(owner);
                visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Probes", "initialised", "(Ljava/lang/String;)V", false);
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(stack + 1, locals);
        }
    }
}
