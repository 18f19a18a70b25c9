package methodgen;

import java.util.HashSet;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.Label;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/**
 * Makes a class of the project count its work in {@code Hook}, so that a comparison needs no clock. Its exits, its
 * sleeps and its standard output go to {@code Hook} too.
 */
public final class Metering implements BiFunction<byte[], Predicate<String>, byte[]>, Opcodes {
    /** We cannot count inside a library, so each call of one has this price, unless it is known to be cheap. */
    private static final int STEPS_OF_A_LIBRARY_CALL = 30;
    private static final Pattern CHEAP_OWNER =
            Pattern.compile("java/(lang|util|util/function)/[\\w$]+|\\[.*|methodgen/Hook");
    private static final Pattern COSTLY_NAME =
            Pattern.compile("format|formatted|split|replaceAll|replaceFirst|matches");
    private static final Pattern REDIRECTED = Pattern.compile(
            "java/lang/(System\\.exit|Runtime\\.(exit|halt))\\(I\\)V"
            + "|java/(lang/Thread|util/concurrent/TimeUnit)\\.sleep\\(J\\)V");

    @Override
    public byte[] apply(byte[] bytes, Predicate<String> isOfTheProject) {
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String descriptor, String signature,
                    String[] thrown) {
                MethodVisitor next = super.visitMethod(access, name, descriptor, signature, thrown);
                return name.equals("<clinit>") ? next : new Meter(next, isOfTheProject);
            }
        }, 0);
        return writer.toByteArray();
    }

    /** Gives the method of {@code Hook} that stands in for this one, or null. A receiver becomes its first argument. */
    private static Handle standIn(boolean isStatic, String owner, String name, String descriptor) {
        String withReceiver = isStatic ? descriptor : "(L" + owner + ";" + descriptor.substring(1);
        return descriptor.length() == 4 && REDIRECTED.matcher(owner + "." + name + descriptor).matches()
                ? new Handle(H_INVOKESTATIC, Tracing.HOOK, name.replace("halt", "exit"), withReceiver, false) : null;
    }

    private static final class Meter extends MethodVisitor {
        private final Predicate<String> isOfTheProject;
        private final Set<Label> passed = new HashSet<>();

        Meter(MethodVisitor next, Predicate<String> isOfTheProject) {
            super(ASM9, next);
            this.isOfTheProject = isOfTheProject;
        }

        @Override
        public void visitCode() {
            super.visitCode();
            count(1);
        }

        @Override
        public void visitLabel(Label label) {
            passed.add(label);
            super.visitLabel(label);
        }

        @Override
        public void visitJumpInsn(int opcode, Label target) {
            if (passed.contains(target)) {
                count(1);
            }
            super.visitJumpInsn(opcode, target);
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            countLength(opcode == NEWARRAY);
            super.visitIntInsn(opcode, operand);
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            countLength(opcode == ANEWARRAY);
            super.visitTypeInsn(opcode, type);
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            if (opcode == GETSTATIC && owner.equals("java/lang/System") && name.equals("out")) {
                hook("out", "()" + descriptor);
            } else {
                super.visitFieldInsn(opcode, owner, name, descriptor);
            }
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            Handle standIn = standIn(opcode == INVOKESTATIC, owner, name, descriptor);
            if (standIn != null) {
                hook(standIn.getName(), standIn.getDesc());
                return;
            }
            if (CHEAP_OWNER.matcher(owner).matches() ? COSTLY_NAME.matcher(name).matches()
                    : !isOfTheProject.test(owner)) {
                count(STEPS_OF_A_LIBRARY_CALL);
            }
            super.visitMethodInsn(opcode, owner, name, descriptor, isInterface);
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            if (arguments.length > 1 && arguments[1] instanceof Handle) {
                Handle call = (Handle) arguments[1];
                Handle standIn =
                        standIn(call.getTag() == H_INVOKESTATIC, call.getOwner(), call.getName(), call.getDesc());
                arguments[1] = standIn == null ? call : standIn;
            }
            super.visitInvokeDynamicInsn(name, descriptor, bootstrap, arguments);
        }

        @Override
        public void visitMaxs(int stack, int locals) {
            super.visitMaxs(stack + 1, locals);
        }

        private void countLength(boolean isNewArray) {
            if (isNewArray) {
                super.visitInsn(DUP);
                hook("allocate", "(I)V");
            }
        }

        private void count(int steps) {
            super.visitIntInsn(BIPUSH, steps);
            hook("count", "(I)V");
        }

        private void hook(String name, String descriptor) {
            super.visitMethodInsn(INVOKESTATIC, Tracing.HOOK, name, descriptor, false);
        }
    }
}
