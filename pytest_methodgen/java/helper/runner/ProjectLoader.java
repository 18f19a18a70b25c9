package methodgen;

import java.net.URL;
import java.net.URLClassLoader;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Loads the project and its libraries. It notes which classes, so that any other reading of their files stands out. */
public final class ProjectLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    final Set<String> loaded = ConcurrentHashMap.newKeySet();

    ProjectLoader(URL[] classPath) {
        super(classPath, ProjectLoader.class.getClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        loaded.add(name);
        return super.findClass(name);
    }
}
