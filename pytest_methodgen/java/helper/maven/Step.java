package methodgen;

import java.io.File;
import java.lang.reflect.Field;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.project.MavenProject;

/** One step of a Maven build, whose parameters can be read and changed whatever the POM says. */
class Step {
    final MojoExecutionEvent event;

    Step(MojoExecutionEvent event) {
        this.event = event;
    }

    String plugin() {
        return event.getExecution().getArtifactId();
    }

    boolean isCompile() {
        return plugin().equals("maven-compiler-plugin");
    }

    String module() {
        return module(event.getProject());
    }

    /** The module's folder, seen from where the build was started. */
    static String module(MavenProject project) {
        String path = new File("").getAbsoluteFile().toPath().relativize(project.getBasedir().toPath()).toString();
        return path.isEmpty() ? "." : path;
    }

    Object get(String name) {
        try {
            Field field = field(name);
            return field == null ? null : field.get(event.getMojo());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    void set(String name, Object value) {
        try {
            Field field = field(name);
            if (field != null) {
                field.set(event.getMojo(), value);
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Null where this version of the plugin has no such parameter. */
    private Field field(String name) {
        for (Class<?> type = event.getMojo().getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        return null;
    }
}
