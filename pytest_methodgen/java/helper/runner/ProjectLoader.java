package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.instrument.ClassDefinition;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Loads the project and its libraries. It notes which classes, so that any other reading of their files stands out. */
public final class ProjectLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    final Set<String> loaded = ConcurrentHashMap.newKeySet();
    /** This is null unless the loader is watched. */
    final LoaderState state;
    private Class<?> switched;

    ProjectLoader(URL[] classPath, boolean isWatched) {
        super(classPath, ProjectLoader.class.getClassLoader());
        state = isWatched ? new LoaderState(this) : null;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        Class<?> found = super.findClass(name);
        loaded.add(name);
        return found;
    }

    /** Gives a class if the tests have used it, and loads none. */
    Class<?> find(String name) {
        return findLoadedClass(name);
    }

    /** Puts these bytes in the place of a class, and the class that was switched before back as it is on disk. */
    void switchTo(String name, byte[] bytes) throws Exception {
        Class<?> next = name == null ? null : loadClass(name);
        List<ClassDefinition> changes = new ArrayList<>();
        if (switched != null && switched != next) {
            changes.add(new ClassDefinition(switched, fileOf(switched)));
        }
        if (next != null) {
            changes.add(new ClassDefinition(next, bytes));
        }
        Agent.instrumentation.redefineClasses(changes.toArray(new ClassDefinition[0]));
        switched = next;
    }

    private byte[] fileOf(Class<?> kind) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (InputStream in = findResource(kind.getName().replace('.', '/') + ".class").openStream()) {
            byte[] buffer = new byte[1 << 14];
            for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                bytes.write(buffer, 0, count);
            }
        }
        return bytes.toByteArray();
    }
}
