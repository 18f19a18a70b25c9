package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Paths;
import java.util.HashMap;
import java.util.Map;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;

/** Reads from disk, and keeps what the compiler and its processors write in memory. */
final class MemoryFiles extends ForwardingJavaFileManager<JavaFileManager> {
    private final Map<String, Output> classes = new HashMap<>();
    private final Map<Location, ClassLoader> processors = new HashMap<>();

    MemoryFiles(JavaFileManager disk) {
        super(disk);
    }

    void forget() {
        classes.clear();
    }

    /** The keys are binary names. */
    Map<String, byte[]> classes() {
        Map<String, byte[]> written = new HashMap<>();
        classes.forEach((name, file) -> written.put(name, file.bytes.toByteArray()));
        return written;
    }

    @Override
    public JavaFileObject getJavaFileForOutput(Location place, String name, JavaFileObject.Kind kind, FileObject sibling) {
        Output file = new Output(name.replace('.', '/') + kind.extension, kind);
        if (kind == JavaFileObject.Kind.CLASS) {
            classes.put(name, file);
        }
        return file;
    }

    @Override
    public FileObject getFileForOutput(Location place, String packageName, String name, FileObject sibling) {
        return new Output(packageName.replace('.', '/') + "/" + name, JavaFileObject.Kind.OTHER);
    }

    /** The compiler closes the loader that it is given, so it gets a child that has nothing to close. */
    @Override
    public ClassLoader getClassLoader(Location place) {
        ClassLoader kept = processors.computeIfAbsent(place, super::getClassLoader);
        return kept == null ? null : new ClassLoader(kept) { };
    }

    @Override
    public boolean isSameFile(FileObject one, FileObject other) {
        return one.toUri().equals(other.toUri());
    }

    private static final class Output extends SimpleJavaFileObject {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Output(String name, Kind kind) {
            super(URI.create("memory:" + Paths.get("/", name).toUri().getRawPath()), kind);
        }

        @Override
        public OutputStream openOutputStream() {
            return bytes;
        }

        @Override
        public java.io.InputStream openInputStream() throws java.io.FileNotFoundException {
            throw new java.io.FileNotFoundException(getName());
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return bytes.toString();
        }
    }
}
