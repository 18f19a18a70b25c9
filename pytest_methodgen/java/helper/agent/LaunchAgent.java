package methodgen;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.security.ProtectionDomain;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * An agent in the build's own test JVM. It writes down how the JVM was set up, arms the Guard if the build judges a
 * body, and leaves a {@code .running} file behind unless it was the build that ended the JVM.
 */
public final class LaunchAgent implements ClassFileTransformer {
    private final File folder;
    private final Map<Object, Object> initialProperties = new TreeMap<>(System.getProperties());
    private final AtomicBoolean recorded = new AtomicBoolean();

    private LaunchAgent(File folder) {
        this.folder = folder;
    }

    public static void premain(String folder, Instrumentation instrumentation) throws Exception {
        byte[] request = Files.readAllBytes(new File(folder).toPath().resolveSibling("request.json"));
        Map<String, Object> guard = Json.get(Json.read(new String(request, UTF_8)), "guard");
        if (guard != null) {
            GuardSetup.arm(instrumentation, guard);
        }
        File running = new File(folder, System.nanoTime() + ".running");
        running.createNewFile();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (Thread.getAllStackTraces().values().stream().noneMatch(LaunchAgent::exitsOutsideTheBuild)) {
                running.delete();
            }
        }));
        instrumentation.addTransformer(new LaunchAgent(new File(folder)));
    }

    private static boolean exitsOutsideTheBuild(StackTraceElement[] stack) {
        boolean exiting = false;
        for (StackTraceElement frame : stack) {
            String name = frame.getClassName();
            exiting |= name.equals("java.lang.Runtime") && frame.getMethodName().equals("exit");
            if (exiting && !name.startsWith("java.")) {
                return !name.startsWith("org.apache.maven.surefire.") && !name.contains("org.gradle.");
            }
        }
        return false;
    }

    /** When the first class comes from a folder, the build has set its properties and no test has changed them. */
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (domain != null && domain.getCodeSource() != null && domain.getCodeSource().getLocation() != null
                && domain.getCodeSource().getLocation().toString().matches("file:.*/") && !recorded.getAndSet(true)) {
            record();
        }
        return null;
    }

    private void record() {
        Map<Object, Object> properties = new TreeMap<>(System.getProperties());
        properties.entrySet().removeAll(initialProperties.entrySet());
        properties.replaceAll((name, value) -> String.valueOf(value));
        String launch = Json.write(Json.object(
                "java_home", initialProperties.get("java.home"),
                "folder", initialProperties.get("user.dir"),
                "arguments", ManagementFactory.getRuntimeMXBean().getInputArguments(),
                "class_path", System.getProperty("surefire.test.class.path", System.getProperty("java.class.path")),
                "properties", properties,
                "environment", System.getenv()));
        try {
            Files.write(new File(folder, System.nanoTime() + ".launch").toPath(), launch.getBytes(UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
