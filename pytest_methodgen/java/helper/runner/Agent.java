package methodgen;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Lets the runner redefine classes, and makes the project's classes in a watched loader report their {@link Effects}. */
public final class Agent implements ClassFileTransformer {
    static Instrumentation instrumentation;
    private final BiFunction<byte[], ToIntFunction<String[]>, byte[]> hooks;
    /** Each new loader reads the same files. This holds the latest bytes of each class, without and with hooks. */
    private final Map<String, byte[][]> cache = new ConcurrentHashMap<>();

    Agent(BiFunction<byte[], ToIntFunction<String[]>, byte[]> hooks, List<String> classPath) throws IOException {
        this.hooks = hooks;
        for (String entry : classPath) {
            Path folder = Paths.get(entry);
            try (Stream<Path> files = Files.isDirectory(folder) ? Files.walk(folder, FileVisitOption.FOLLOW_LINKS) : Stream.empty()) {
                files.map(file -> folder.relativize(file).toString()).filter(name -> name.endsWith(".class"))
                        .forEach(name -> Effects.PROJECT.add(name.replaceFirst("\\.class$", "").replace(File.separatorChar, '.')));
            }
        }
    }

    public static void premain(String unused, Instrumentation given) {
        instrumentation = given;
    }

    @Override
    public byte[] transform(ClassLoader loader, String path, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        LoaderState state = loader instanceof ProjectLoader ? ((ProjectLoader) loader).state : null;
        String name = path == null ? "" : path.replace('/', '.');
        if (state == null || !Effects.isOfTheProject(name) || isProxy(name, (ProjectLoader) loader)) {
            return null;
        }
        try {
            byte[][] known = cache.get(name);
            if (known == null || !Arrays.equals(known[0], bytes)) {
                known = new byte[][] {bytes, hooks.apply(bytes, Effects::numberOf)};
                cache.put(name, known);
            }
            if (old == null) {
                state.defined(name, new String(bytes, ISO_8859_1).contains("\0\b<clinit>"));
            }
            return known[1];
        } catch (RuntimeException | LinkageError fault) {
            state.cannotSee(name);
            return null;
        }
    }

    /** Frameworks name the subclasses that they generate after the project's classes. Those have no file. */
    private static boolean isProxy(String name, ProjectLoader loader) {
        return !Effects.PROJECT.contains(name) && loader.findResource(name.replace('.', '/') + ".class") == null;
    }
}
