package methodgen;

import java.io.File;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.lifecycle.LifecycleExecutionException;
import org.apache.maven.plugin.AbstractMojoExecutionException;
import org.apache.maven.project.MavenProject;

/** Watches Maven's compile steps, and steers its test steps whatever the POM says. */
public final class MavenSteps implements MojoExecutionListener {
    @Override
    public void beforeMojoExecution(MojoExecutionEvent step) {
        if (step.getExecution().getArtifactId().equals("maven-surefire-plugin")) {
            steerTests(step, new BuildRequest(step.getSession()));
        } else if (isCompile(step)) {
            System.out.println("[methodgen] compile");
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent step) {
        if (isCompile(step)) {
            // javac's options appear in the debug log only, so this goes beside them.
            System.out.println("[methodgen] compiled " + Json.write(Json.object(
                    "module", module(step.getProject()),
                    "roots", get(step, "compileSourceRoots"),
                    "target", step.getProject().getBuild().getDirectory(),
                    "goal", step.getExecution().getGoal(),
                    "execution", step.getExecution().getExecutionId(),
                    "arguments", get(step, "compilerArgs"))));
        }
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent step) {
    }

    static void reportFailure(BuildRequest request, MavenProject project, Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof LifecycleExecutionException && failure.getCause() instanceof AbstractMojoExecutionException) {
            String details = ((AbstractMojoExecutionException) failure.getCause()).getLongMessage();
            message += details == null ? "" : "\n" + details;
        }
        String step = message.contains(":maven-surefire-plugin:") ? "test"
                : message.contains(":maven-compiler-plugin:") ? "compile" : "other";
        request.report("event", "failure", "module", module(project), "step", step, "message", message);
    }

    private static void steerTests(MojoExecutionEvent step, BuildRequest request) {
        String execution = step.getExecution().getExecutionId();
        String suite = module(step.getProject()) + (execution.equals("default-test") ? "" : ":" + execution);
        File folder = request.folder.resolve("suite-" + Integer.toHexString(suite.hashCode())).toFile();
        folder.mkdirs();
        Map<?, ?> properties = (Map<?, ?>) get(step, "properties");
        File[] files = (File[]) get(step, "suiteXmlFiles");
        List<File> suiteFiles = Arrays.asList(files == null ? new File[0] : files);
        boolean extended = get(step, "objectFactory") != null || properties != null
                && Stream.of("listener", "objectfactory", "testrunfactory", "methodselectors").anyMatch(properties::containsKey);
        request.report("event", "suite", "suite", suite, "folder", folder, "assertions", get(step, "enableAssertions"),
                "configuration", properties == null ? null : properties.get("configurationParameters"),
                "forks_per_class", Boolean.FALSE.equals(get(step, "reuseForks")),
                "suite_files", suiteFiles, "extends_testng", extended,
                "include_tags", get(step, "groups"), "exclude_tags", get(step, "excludedGroups"));
        set(step, "reportsDirectory", folder);
        set(step, "disableXmlReport", false);
        set(step, "testFailureIgnore", true);
        set(step, "skipAfterFailureCount", 0);
        if ("0".equals(get(step, "forkCount"))) {
            set(step, "forkCount", "1");
        }
        // This option is appended to the JVM's command line, and leaves a late-bound argLine alone.
        if (request.get("agent") == null) {
            // Surefire downloads its provider only once it has tests to run. Its JVM then ends before the first.
            set(step, "debugForkedProcess", "-version");
            set(step, "reuseForks", true);
            return;
        }
        // A build that sizes the heap in any way gets no limit from us.
        String own = argLine(step).replaceAll("-Xms|-XX:(Max|Initial|Min)(RAM|HeapSize)", "-Xmx");
        StringBuilder options = new StringBuilder("\"-javaagent:" + request.get("agent") + "=" + folder + "\"");
        request.<Map<String, String>>get("defaults").forEach((option, value) ->
                options.append(own.contains(option) ? "" : " \"" + option + value + "\""));
        set(step, "debugForkedProcess", options.toString());
        Map<String, List<String>> only = request.get("only");
        if (only != null) {
            set(step, "skipTests", !only.containsKey(suite));
            if (only.containsKey(suite) && suiteFiles.isEmpty()) { // naming classes makes Surefire ignore suite files
                set(step, "test", String.join(",", only.get(suite)).replace('.', '/'));
            }
            set(step, "failIfNoSpecifiedTests", false);
        }
    }

    /** The test JVM's options, with the values that Surefire fills in late. */
    private static String argLine(MojoExecutionEvent step) {
        Properties properties = step.getProject().getProperties();
        String line = get(step, "argLine") + " " + properties.get("argLine");
        for (String name : properties.stringPropertyNames()) {
            line = line.replace("@{" + name + "}", properties.getProperty(name));
        }
        return line;
    }

    private static boolean isCompile(MojoExecutionEvent step) {
        return step.getExecution().getArtifactId().equals("maven-compiler-plugin");
    }

    /** The module's folder, seen from where the build was started. */
    private static String module(MavenProject project) {
        String path = new File("").getAbsoluteFile().toPath().relativize(project.getBasedir().toPath()).toString();
        return path.isEmpty() ? "." : path;
    }

    private static Object get(MojoExecutionEvent step, String name) {
        try {
            Field field = field(step, name);
            return field == null ? null : field.get(step.getMojo());
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void set(MojoExecutionEvent step, String name, Object value) {
        try {
            Field field = field(step, name);
            if (field != null) {
                field.set(step.getMojo(), value);
            }
        } catch (IllegalAccessException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Null where this version of the plugin has no such parameter. */
    private static Field field(MojoExecutionEvent step, String name) {
        for (Class<?> type = step.getMojo().getClass(); type != null; type = type.getSuperclass()) {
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
