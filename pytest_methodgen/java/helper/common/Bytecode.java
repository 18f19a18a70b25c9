package methodgen;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.List;

/** Loads a helper that needs ASM apart from everything else, since the project may have an ASM of its own. */
final class Bytecode {
    private Bytecode() {
    }

    @SuppressWarnings("unchecked")
    static <T> T helper(String name, List<String> jars) throws IOException, ReflectiveOperationException {
        return (T) new URLClassLoader(urls(jars), null).loadClass("methodgen." + name).getConstructor().newInstance();
    }

    static URL[] urls(List<String> paths) throws IOException {
        URL[] urls = new URL[paths.size()];
        for (int at = 0; at < urls.length; at++) {
            urls[at] = Paths.get(paths.get(at)).toUri().toURL();
        }
        return urls;
    }
}
