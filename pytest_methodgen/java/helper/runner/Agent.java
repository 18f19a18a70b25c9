package methodgen;

import java.io.File;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.function.UnaryOperator;

/** Lets the runner redefine classes, and enters each project class of a watched loader in its {@link LoaderState}. */
public final class Agent implements ClassFileTransformer {
    static Instrumentation instrumentation;
    private final UnaryOperator<byte[]> hook;

    Agent(UnaryOperator<byte[]> hook) {
        this.hook = hook;
    }

    public static void premain(String unused, Instrumentation given) {
        instrumentation = given;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        LoaderState state = loader instanceof ProjectLoader ? ((ProjectLoader) loader).state : null;
        if (state == null || name == null || domain == null || domain.getCodeSource() == null) {
            return null;
        }
        try {
            java.net.URL place = domain.getCodeSource().getLocation();
            // Frameworks define their proxies as if they came from the project's folders.
            if (place == null || !place.getPath().endsWith("/") || !new File(new File(place.toURI()), name + ".class").exists()) {
                return null;
            }
            byte[] hooked = hook.apply(bytes);
            if (old == null) {
                state.defined(name.replace('/', '.'), bytes, hooked != null);
            }
            return hooked;
        } catch (Exception | LinkageError fault) {
            state.isBlind = true;
            return null;
        }
    }
}
