package methodgen;

import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Makes a class report the static fields that it uses, the calls that it makes, and the start and end of its static
 * initialiser. The given function numbers each use, from its caller, kind, owner and name, or gives -1 to pass it over.
 */
public final class EffectHooks implements BiFunction<byte[], ToIntFunction<String[]>, byte[]> {
    private static final String EFFECTS = "methodgen/Effects";
    /** What these calls do depends on their receiver, which is reported in their place. */
    private static final List<String> REFLECTIVE = Arrays.asList("java/lang/Class.newInstance",
            "java/lang/reflect/Method.invoke", "java/lang/reflect/Constructor.newInstance",
            "java/lang/reflect/Field.get", "java/lang/reflect/Field.getBoolean", "java/lang/reflect/Field.getInt",
            "java/lang/reflect/Field.getLong", "java/lang/reflect/Field.set", "java/lang/reflect/Field.setBoolean",
            "java/lang/reflect/Field.setInt");

    @Override
    public byte[] apply(byte[] bytes, ToIntFunction<String[]> numbers) {
        ClassReader reader = new ClassReader(bytes);
        Set<String> declared = new HashSet<>();
        reader.accept(new ClassVisitor(Opcodes.ASM9) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                declared.add(name + type);
                return null;
            }
        }, ClassReader.SKIP_CODE);
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(new ClassVisitor(Opcodes.ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, type, signature, thrown);
                return new Reporter(next, reader.getClassName(), name.equals("<clinit>"), declared, numbers);
            }
        }, 0);
        return writer.toByteArray();
    }

    private static final class Reporter extends MethodVisitor {
        private final String caller;
        private final boolean isInitialiser;
        private final Set<String> declared;
        private final ToIntFunction<String[]> numbers;

        Reporter(MethodVisitor next, String caller, boolean isInitialiser, Set<String> declared,
                ToIntFunction<String[]> numbers) {
            super(Opcodes.ASM9, next);
            this.caller = caller;
            this.isInitialiser = isInitialiser;
            this.declared = declared;
            this.numbers = numbers;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            reportInitialiser("initialising");
        }

        @Override
        public void visitInsn(int opcode) {
            if (opcode == Opcodes.RETURN) {
                reportInitialiser("initialised");
            }
            super.visitInsn(opcode);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String type) {
            boolean isStatic = opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC;
            if (isStatic && !(isInitialiser && owner.equals(caller))) {
                report(opcode == Opcodes.GETSTATIC ? "get" : "put", owner, name);
            }
            super.visitFieldInsn(opcode, owner, name, type);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            String member = owner + "." + name;
            if (REFLECTIVE.contains(member)) {
                copyReceiver(org.objectweb.asm.Type.getArgumentTypes(type).length);
                reportReflection();
            } else if (member.equals("java/lang/Class.getDeclaredMethods")) {
                copyReceiver(0);
                super.visitMethodInsn(Opcodes.INVOKESTATIC, EFFECTS, "list", "(Ljava/lang/Class;)V", false);
            } else {
                reportCall(opcode == Opcodes.INVOKESTATIC, owner, name, type);
            }
            super.visitMethodInsn(opcode, owner, name, type, isInterface);
            if (member.equals("java/lang/Class.forName")) {
                super.visitInsn(Opcodes.DUP);
                reportReflection();
            }
        }

        /** A method reference counts as a call from the moment when it is made. */
        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle bootstrap, Object... arguments) {
            reportCall(false, bootstrap.getOwner(), bootstrap.getName(), bootstrap.getDesc());
            for (Object argument : arguments) {
                if (argument instanceof Handle) {
                    Handle call = (Handle) argument;
                    reportCall(call.getTag() == Opcodes.H_INVOKESTATIC, call.getOwner(), call.getName(),
                            call.getDesc());
                }
            }
            super.visitInvokeDynamicInsn(name, type, bootstrap, arguments);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(stack + 2, locals);
        }

        private void reportCall(boolean isStatic, String owner, String name, String type) {
            if (!owner.startsWith("[") && !(owner.equals(caller) && declared.contains(name + type))) {
                report(!isStatic ? "call" : type.endsWith(")V") ? "static void" : "static", owner, name);
            }
        }

        private void report(String kind, String owner, String name) {
            int number =
                    numbers.applyAsInt(new String[] {caller.replace('/', '.'), kind, owner.replace('/', '.'), name});
            if (number >= 0) {
                super.visitLdcInsn(number);
                super.visitMethodInsn(Opcodes.INVOKESTATIC, EFFECTS, "use", "(I)V", false);
            }
        }

        /** Puts the receiver on top of this many arguments, of one slot each. */
        private void copyReceiver(int arguments) {
            int[][] steps =
                    {{Opcodes.DUP}, {Opcodes.DUP2, Opcodes.POP}, {Opcodes.DUP2_X1, Opcodes.POP2, Opcodes.DUP_X2}};
            Arrays.stream(steps[arguments]).forEach(mv::visitInsn);
        }

        private void reportReflection() {
            super.visitMethodInsn(Opcodes.INVOKESTATIC, EFFECTS, "reflect", "(Ljava/lang/Object;)V", false);
        }

        private void reportInitialiser(String event) {
            if (isInitialiser) {
                super.visitLdcInsn(caller.replace('/', '.'));
                super.visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Probes", event, "(Ljava/lang/String;)V", false);
            }
        }
    }
}
