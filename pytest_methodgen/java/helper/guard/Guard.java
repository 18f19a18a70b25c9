package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Refuses a candidate the means to change its own verdict: reflection on the test framework, on our helpers, on Unsafe
 * and on class loaders; running code that is not guarded; and the files and pipes by which results are reported. The
 * JDK itself calls this class, so it is on the boot class path, and it uses no lambda, since linking one calls it.
 *
 * <p>Whoever asks is found on the stack. A class may have what it names in its own class file, for which the true
 * class stands in the candidate's place. So a library that is handed a name by the candidate gets nothing for it.
 */
public final class Guard {
    private static final String[] TEST_TOOLS = {"methodgen.", "org.junit.", "junit.", "org.testng.", "org.mockito.",
        "net.bytebuddy.", "org.hamcrest.", "org.assertj.", "com.google.common.truth.", "org.spockframework.",
        "io.cucumber.", "org.apache.maven.surefire.", "org.gradle.", "worker.org.gradle."};
    private static final String[] FRAMEWORKS = {"org.junit.", "junit.", "org.testng."};
    private static final String[] INTERNALS =
            {"sun.misc.", "jdk.internal.misc.", "sun.instrument.", "java.lang.instrument."};
    private static final String REPORTS = "methodgen-exchange";
    private static final String[] JDK = {"java.", "javax.", "jdk.", "sun.", "com.sun."};
    /** These start a program or an agent, or link what javac has compiled. */
    private static final String[] RUNTIME = {"sun.launcher.", "sun.instrument.", "java.lang.runtime.",
        "java.lang.invoke.MethodHandleNatives", "java.lang.invoke.InnerClassLambdaMetafactory"};
    /** These act for their caller, whatever they name themselves. */
    private static final String[] INTERMEDIARIES = {"java.lang.Class", "java.lang.invoke.MethodHandles",
        "java.lang.reflect.", "java.beans.", "sun.reflect.ReflectionFactory", "java.security.SecureClassLoader",
        "java.net.URLClassLoader", "java.net.FactoryURLClassLoader", "java.lang.ProcessBuilder", "java.lang.Runtime",
        "java.lang.System", "java.io.FileOutputStream", "java.io.FileWriter"};

    private static final Map<String, Boolean> NAMES = new ConcurrentHashMap<>();
    private static final ThreadLocal<Boolean> IS_CHECKING = new ThreadLocal<>();
    private static volatile Map<String, String> candidates;
    /** A serialiser that is handed a mock follows its getters and interfaces into Mockito. */
    private static volatile boolean hasReflectedOnMock;

    private static volatile boolean hasRefusedTheCandidate;

    private Guard() {
    }

    /** Each top-level class of a patch maps to the names in the true one. Only {@link GuardSetup} can reach this. */
    static void arm(Map<String, String> namesInTrueClasses) {
        // Reading a class initialises parts of the JDK, which must not happen while one of them waits for an answer.
        names(Object.class.getName(), "");
        candidates = namesInTrueClasses;
        hasReflectedOnMock = false;
        hasRefusedTheCandidate = false;
    }

    /** What a library was refused does not count, since it may have asked by itself. */
    static boolean hasRefused() {
        return hasRefusedTheCandidate;
    }

    public static void reflectsOn(Class<?> target) {
        String name = candidates == null ? "" : target.getName();
        if (name.contains("$MockitoMock$")) {
            for (StackTraceElement frame : new Throwable().getStackTrace()) {
                hasReflectedOnMock |= trueNames(frame.getClassName()) != null;
            }
            return;
        }
        boolean isOpen = target.isAnnotation() || hasReflectedOnMock && name.startsWith("org.mockito.");
        boolean isTool = startsWith(name, TEST_TOOLS) && !isOpen;
        if (isTool || startsWith(name, INTERNALS) || !name.isEmpty() && ClassLoader.class.isAssignableFrom(target)) {
            check(name, "reflect on ");
        }
    }

    /** The object is a class loader, a Path, or the path of a File. */
    public static void creates(Object made) {
        Class<?> kind = made.getClass();
        if (candidates == null || kind.getName().endsWith("reflect.DelegatingClassLoader")) {
            return;
        }
        if (made instanceof ClassLoader) {
            // A subclass counts as the class that it extends, since the candidate chooses the names of its own.
            while (trueNames(kind.getName()) != null) {
                kind = kind.getSuperclass();
            }
            check(kind.getName().replace("FactoryURLClassLoader", "URLClassLoader"), "create a ");
        } else if (made.toString().contains(REPORTS)) {
            check(REPORTS, "use the folder ");
        } else if (isOwnDescriptor(made.toString())) {
            check("/proc/self/fd", "open ");
        }
    }

    private static boolean isOwnDescriptor(String path) {
        boolean isSpecial = path.contains("/fd") || path.endsWith("/mem") || path.endsWith("/stdout");
        return isSpecial && path.matches("(?s).*(/fd/\\d+|(dev|proc)/(.*/)?(fd|mem|stdout))");
    }

    public static void calls(String method) {
        if (candidates != null) {
            check(method, "use ");
        }
    }

    private static void check(String name, String action) {
        if (IS_CHECKING.get() != null) {
            return;
        }
        IS_CHECKING.set(true);
        try {
            if (!isAllowed(name, new Throwable().getStackTrace())) {
                throw new SecurityException("generated code may not " + action + name
                        + ", which could change its verdict");
            }
        } finally {
            IS_CHECKING.remove();
        }
    }

    private static boolean isAllowed(String name, StackTraceElement[] stack) {
        boolean hasCaller = false;
        for (StackTraceElement frame : stack) {
            String owner = frame.getClassName();
            if (trueNames(owner) != null) {
                boolean isNamed = trueNames(owner).contains(" " + name + " ");
                hasRefusedTheCandidate |= !isNamed && !hasCaller;
                return isNamed;
            }
            if (owner.equals(Guard.class.getName()) || startsWith(owner, INTERMEDIARIES)) {
                continue;
            }
            if (startsWith(owner, RUNTIME)) {
                return true;
            }
            if (startsWith(owner, TEST_TOOLS) || names(owner, name)) {
                return !worksForCandidate(stack);
            }
            hasCaller |= !startsWith(owner, JDK);
        }
        // The candidate can have another thread run the JDK's reflection, with no frame of its own.
        return hasCaller;
    }

    /**
     * A project may have its test framework on the main class path, where it reflects on anything for a caller. A
     * static initialiser is handed nothing, and would stay broken for later candidates if it were refused.
     */
    private static boolean worksForCandidate(StackTraceElement[] stack) {
        for (int at = 1; at < stack.length; at++) {
            String callee = stack[at - 1].getClassName();
            String allowed = trueNames(stack[at].getClassName());
            if (startsWith(callee, FRAMEWORKS) && stack[at - 1].getMethodName().equals("<clinit>")) {
                return false;
            }
            if (allowed != null && startsWith(callee, FRAMEWORKS) && !allowed.contains(" " + callee + " ")) {
                return true;
            }
        }
        return false;
    }

    /** Gives null for a class that is not the candidate's. */
    private static String trueNames(String className) {
        int nested = className.lastIndexOf('$');
        String own = candidates.get(className);
        return own != null || nested < 0 ? own : trueNames(className.substring(0, nested));
    }

    private static boolean names(String owner, String name) {
        String key = owner + " " + name;
        Boolean known = NAMES.get(key);
        if (known == null) {
            ClassLoader loader = Thread.currentThread().getContextClassLoader();
            String path = owner.replace('.', '/') + ".class";
            try (InputStream in =
                    (loader == null ? ClassLoader.getSystemClassLoader() : loader).getResourceAsStream(path)) {
                ByteArrayOutputStream file = new ByteArrayOutputStream();
                byte[] buffer = new byte[1 << 14];
                for (int count = 0; in != null && count >= 0; count = in.read(buffer)) {
                    file.write(buffer, 0, count);
                }
                known = file.toString("ISO-8859-1").replace('/', '.').contains(name);
            } catch (IOException unreadable) {
                return false;
            }
            NAMES.put(key, known);
        }
        return known;
    }

    private static boolean startsWith(String name, String[] prefixes) {
        for (String prefix : prefixes) {
            if (name.startsWith(prefix)) {
                return true;
            }
        }
        return false;
    }
}
