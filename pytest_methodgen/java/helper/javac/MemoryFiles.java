package methodgen;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URI;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.tools.FileObject;
import javax.tools.ForwardingJavaFileManager;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardLocation;

/** Reads from disk, and keeps what the compiler and its processors write in memory. */
final class MemoryFiles extends ForwardingJavaFileManager<JavaFileManager> {
    /** This maps each class that was written to its source. */
    final Map<String, String> origins = new HashMap<>();

    private Map<String, String> replaced;
    private final Map<String, Output> classes = new HashMap<>();
    private final Map<Location, ClassLoader> processors = new HashMap<>();

    MemoryFiles(JavaFileManager disk) {
        super(disk);
    }

    /** The map has the classes that differ from those on the class path, in Base64, or null for one that is gone. */
    void reset(Map<String, String> replaced) {
        this.replaced = replaced;
        classes.clear();
        origins.clear();
    }

    static String pathOf(FileObject source) {
        return source instanceof SourceText ? Paths.get(source.toUri()).toString() : "";
    }

    @Override
    public Iterable<JavaFileObject> list(Location place, String packageName, Set<JavaFileObject.Kind> kinds, boolean recurse)
            throws IOException {
        Iterable<JavaFileObject> onDisk = super.list(place, packageName, kinds, recurse);
        if (place != StandardLocation.CLASS_PATH || !kinds.contains(JavaFileObject.Kind.CLASS)) {
            return onDisk;
        }
        List<JavaFileObject> files = new ArrayList<>();
        for (JavaFileObject file : onDisk) {
            if (!replaced.containsKey(inferBinaryName(place, file))) {
                files.add(file);
            }
        }
        replaced.forEach((name, bytes) -> {
            if (bytes != null && name.substring(0, Math.max(0, name.lastIndexOf('.'))).equals(packageName)) {
                files.add(new Input(name, bytes));
            }
        });
        return files;
    }

    @Override
    public String inferBinaryName(Location place, JavaFileObject file) {
        return file instanceof Input ? ((Input) file).binaryName : super.inferBinaryName(place, file);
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
            origins.put(name, pathOf(sibling));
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

    private static URI uriOf(String path) {
        return URI.create("memory:" + Paths.get("/", path).toUri().getRawPath());
    }

    private static final class Input extends SimpleJavaFileObject {
        final String binaryName;
        private final String bytes;

        Input(String binaryName, String bytes) {
            super(uriOf(binaryName.replace('.', '/') + ".class"), Kind.CLASS);
            this.binaryName = binaryName;
            this.bytes = bytes;
        }

        @Override
        public InputStream openInputStream() {
            return new java.io.ByteArrayInputStream(Base64.getDecoder().decode(bytes));
        }
    }

    private static final class Output extends SimpleJavaFileObject {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Output(String name, Kind kind) {
            super(uriOf(name), kind);
        }

        @Override
        public OutputStream openOutputStream() {
            return bytes;
        }

        @Override
        public InputStream openInputStream() throws java.io.FileNotFoundException {
            throw new java.io.FileNotFoundException(getName());
        }

        @Override
        public CharSequence getCharContent(boolean ignoreEncodingErrors) {
            return bytes.toString();
        }
    }
}
