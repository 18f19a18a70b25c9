package methodgen;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Method;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.jar.JarFile;

/** Puts the Guard into a JVM, ours or the build's. */
final class GuardSetup implements ClassFileTransformer {
    private static Method arm;
    private static Method hasRefused;
    private final UnaryOperator<byte[]> hooks;
    private final List<Class<?>> guarded =
            new ArrayList<>(Arrays.asList(Class.class, ClassLoader.class, MethodHandles.Lookup.class,
            ProcessBuilder.class, Runtime.class, File.class, FileOutputStream.class, Paths.get("").getClass()));
    private final Set<Class<?>> hooked = new HashSet<>();

    private GuardSetup(UnaryOperator<byte[]> hooks) {
        this.hooks = hooks;
    }

    /** The request is what judge/guard.py makes. */
    static void arm(Instrumentation instrumentation, Map<String, Object> request)
            throws IOException, ReflectiveOperationException, UnmodifiableClassException {
        if (arm == null) {
            instrumentation.appendToBootstrapClassLoaderSearch(new JarFile(Json.<String>get(request, "jar")));
            Method method = Class.forName("methodgen.Guard", true, null).getDeclaredMethod("arm", Map.class);
            method.setAccessible(true);
            hasRefused = method.getDeclaringClass().getDeclaredMethod("hasRefused");
            hasRefused.setAccessible(true);
            new GuardSetup(Bytecode.helper("GuardHooks", Json.get(request, "bytecode_jars"))).install(instrumentation);
            arm = method;
        }
        arm.invoke(null, request.get("classes"));
    }

    static boolean hasRefused() throws ReflectiveOperationException {
        return hasRefused != null && (Boolean) hasRefused.invoke(null);
    }

    private void install(Instrumentation instrumentation) throws UnmodifiableClassException {
        try {
            guarded.add(Class.forName("sun.reflect.ReflectionFactory"));
        } catch (ClassNotFoundException notAmongTheModules) {
            // Then no body can use it either.
        }
        instrumentation.addTransformer(this, true);
        instrumentation.retransformClasses(guarded.toArray(new Class<?>[0]));
        if (!hooked.containsAll(guarded)) {
            throw new IllegalStateException("reflection cannot be guarded on Java "
                    + System.getProperty("java.version"));
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        byte[] changed = guarded.contains(old) ? hooks.apply(bytes) : null;
        if (changed != null) {
            hooked.add(old);
        }
        return changed;
    }
}
