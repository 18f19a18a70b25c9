package methodgen;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.Collections;
import java.util.Enumeration;

/**
 * Lets tests find the project's resources through the system class loader. It never offers the project's classes:
 * the JVM would remember them, and the next candidate would run the code of this one.
 */
public final class SystemLoader extends URLClassLoader {
    static volatile ProjectLoader project;

    public SystemLoader(ClassLoader parent) {
        super(new URL[0], parent);
    }

    @Override
    public URL findResource(String name) {
        URL found = offers(name) ? project.findResource(name) : null;
        return found != null ? found : super.findResource(name);
    }

    @Override
    public Enumeration<URL> findResources(String name) throws IOException {
        return offers(name) ? project.findResources(name) : Collections.emptyEnumeration();
    }

    /** A service whose class cannot be loaded from here would break the JDK's own lists, such as that of file systems. */
    private static boolean offers(String name) {
        return project != null && !name.startsWith("META-INF/services/");
    }

    /** The JVM calls this for each agent, such as Mockito's. */
    void appendToClassPathForInstrumentation(String jar) throws IOException {
        addURL(Paths.get(jar).toUri().toURL());
    }
}
