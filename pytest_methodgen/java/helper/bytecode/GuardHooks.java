package methodgen;

import java.util.function.UnaryOperator;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Makes a class of the JDK ask the Guard before it hands out a class's members, defines a class or starts a process. Every kind
 * of reflection passes through one of these methods. Gives null for a class that has none of them.
 */
public final class GuardHooks implements UnaryOperator<byte[]> {
    private static final String MEMBERS = "java/lang/Class\\.privateGet(Declared|Public)(Fields|Methods|Constructors)";
    private static final String HANDLES = "java/lang/invoke/MethodHandles\\$Lookup\\.checkSymbolicClass";
    private static final String LOADERS = "java/lang/ClassLoader\\.<init>";
    private static final String PROCESSES = "java/lang/ProcessBuilder\\.start";
    private static final String BY_NAME = "java/lang/invoke/MethodHandles\\$Lookup\\.define\\w*Class\\w*"
            + "|sun/reflect/ReflectionFactory\\.getReflectionFactory";

    @Override
    public byte[] apply(byte[] bytes) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        boolean[] found = {false};
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, signature, thrown);
                String member = reader.getClassName() + "." + name;
                boolean isGuarded = member.matches(String.join("|", MEMBERS, HANDLES, LOADERS, PROCESSES, BY_NAME));
                found[0] |= isGuarded;
                return isGuarded ? new Asker(next, member, name) : next;
            }
        }, 0);
        return found[0] ? writer.toByteArray() : null;
    }

    private static final class Asker extends MethodVisitor {
        private final String member;
        private final String name;

        Asker(MethodVisitor next, String member, String name) {
            super(Opcodes.ASM9, next);
            this.member = member;
            this.name = name;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            if (member.matches(BY_NAME) || member.matches(PROCESSES)) {
                visitLdcInsn(member.matches(BY_NAME) ? name : "java.lang.ProcessBuilder");
                ask("calls", "String");
            } else if (!member.matches(LOADERS)) {
                visitVarInsn(Opcodes.ALOAD, member.matches(MEMBERS) ? 0 : 1);
                ask("reflectsOn", "Class");
            }
        }

        /** An object can be passed on only once its constructor has called the one above. */
        @Override
        public void visitInsn(int opcode) {
            if (opcode == Opcodes.RETURN && member.matches(LOADERS)) {
                visitVarInsn(Opcodes.ALOAD, 0);
                ask("creates", "ClassLoader");
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(stack + 1, locals);
        }

        private void ask(String question, String argument) {
            visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Guard", question, "(Ljava/lang/" + argument + ";)V", false);
        }
    }
}
