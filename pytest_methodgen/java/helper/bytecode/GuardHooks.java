package methodgen;

import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Makes a class of the JDK ask the Guard before it hands out a class's members, or does one of the other things that
 * are guarded. Every kind of reflection passes through these methods. Gives null for a class that has none of them.
 */
public final class GuardHooks implements UnaryOperator<byte[]> {
    private static final String MEMBERS =
            "java/lang/Class\\.privateGet(Declared|Public)(Fields|Methods|Constructors)\\(.*";
    private static final String HANDLES = "java/lang/invoke/MethodHandles\\$Lookup\\.checkSymbolicClass\\(.*";
    private static final String NEW_OBJECTS = "(java/lang/ClassLoader|java/io/File|sun/nio/fs/UnixPath)\\.<init>\\(.*";
    /** The first group that matches is the name by which a class shows that it means to make the call. */
    private static final Pattern CALLS =
            Pattern.compile("(?:java/lang/invoke/MethodHandles\\$Lookup\\.(define\\w*Class\\w*)"
            + "|(sun/reflect/ReflectionFactory)\\.getReflectionFactory|(java/lang/ProcessBuilder)\\.start"
            + "|java/lang/Runtime\\.(load)(?:Library)?0"
            + "|java/io/FileOutputStream\\.<init>(?=\\(L(java/io/FileDescriptor);))\\(.*");

    @Override
    public byte[] apply(byte[] bytes) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        boolean[] found = {false};
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, signature, thrown);
                String member = reader.getClassName() + "." + name + type;
                boolean isGuarded = member.matches(String.join("|", MEMBERS, HANDLES, NEW_OBJECTS, CALLS.pattern()));
                found[0] |= isGuarded;
                return isGuarded ? new Asker(next, member) : next;
            }
        }, 0);
        return found[0] ? writer.toByteArray() : null;
    }

    private static final class Asker extends MethodVisitor {
        private final String member;

        Asker(MethodVisitor next, String member) {
            super(Opcodes.ASM9, next);
            this.member = member;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            Matcher call = CALLS.matcher(member);
            if (call.matches()) {
                visitLdcInsn(call.replaceFirst("$1$2$3$4$5").replace('/', '.').replace("load", "loadLibrary"));
                ask("calls", "String");
            } else if (!member.matches(NEW_OBJECTS)) {
                visitVarInsn(Opcodes.ALOAD, member.matches(MEMBERS) ? 0 : 1);
                ask("reflectsOn", "Class");
            }
        }

        /** An object can be passed on only once its constructor has called the one above. */
        @Override
        public void visitInsn(int opcode) {
            if (opcode == Opcodes.RETURN && member.matches(NEW_OBJECTS)) {
                visitVarInsn(Opcodes.ALOAD, 0);
                if (member.startsWith("java/io/File.")) { // A subclass could hide its path.
                    visitFieldInsn(Opcodes.GETFIELD, "java/io/File", "path", "Ljava/lang/String;");
                }
                ask("creates", "Object");
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(stack + 1, locals);
        }

        private void ask(String question, String argument) {
            visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Guard", question, "(Ljava/lang/" + argument + ";)V",
                    false);
        }
    }
}
