package methodgen;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.maven.execution.MojoExecutionEvent;

/** Reports how Surefire is set up, and makes it run the tests that were asked for and report on every one. */
final class SurefireStep extends Step {
    private final BuildRequest request;
    private final String suite;
    private final File folder;

    SurefireStep(MojoExecutionEvent event, BuildRequest request) {
        super(event);
        this.request = request;
        String execution = event.getExecution().getExecutionId();
        suite = module() + (execution.equals("default-test") ? "" : ":" + execution);
        folder = request.folder.resolve("suite-" + Integer.toHexString(suite.hashCode())).toFile();
        folder.mkdirs();
    }

    void steer() {
        set("reportsDirectory", folder);
        set("disableXmlReport", false);
        set("reportNameSuffix", null);
        set("statelessTestsetReporter", null);
        set("testFailureIgnore", true);
        set("skipAfterFailureCount", 0);
        if (get("failOnFlakeCount") != null && (int) get("failOnFlakeCount") > 0) {
            set("failOnFlakeCount", 0);
            set("rerunFailingTestsCount", 0);
        }
        if (request.get("agent") == null) {
            // Surefire downloads its provider only once it has tests to run. Its JVM then ends before the first.
            set("forkCount", "1");
            set("reuseForks", true);
            set("debugForkedProcess", "-version");
            return;
        }
        // Below the top module, no other JVM could have both Maven's working folder and the module's `user.dir`.
        if ("0".equals(get("forkCount")) && module().equals(".") && !request.<Boolean>get("as_the_user")) {
            forkLikeMaven();
        }
        report();
        attachAgent();
        narrow();
    }

    private void report() {
        Map<?, ?> properties = get("properties") == null ? Collections.emptyMap() : (Map<?, ?>) get("properties");
        request.report("event", "suite", "suite", suite, "folder", folder,
                "assertions", get("enableAssertions"),
                "configuration", properties.get("configurationParameters"),
                "forks", !"0".equals(get("forkCount")),
                "forks_per_class", Boolean.FALSE.equals(get("reuseForks")),
                "suite_files", suiteFiles(),
                "extends_testng", get("objectFactory") != null
                        || Stream.of("listener", "objectfactory", "testrunfactory", "methodselectors").anyMatch(properties::containsKey),
                "listens", properties.containsKey("listener"),
                "parallel", get("parallel") != null ? get("parallel") : properties.get("parallel"),
                "reruns", get("rerunFailingTestsCount"),
                "time_limit", get("forkedProcessTimeoutInSeconds"),
                "include_tags", get("groups"),
                "exclude_tags", get("excludedGroups"));
    }

    private List<File> suiteFiles() {
        return get("suiteXmlFiles") == null ? Collections.emptyList() : Arrays.asList((File[]) get("suiteXmlFiles"));
    }

    /** Tests that run inside Maven have its options, and none of those that are meant for a fork. */
    private void forkLikeMaven() {
        set("forkCount", "1");
        set("reuseForks", true);
        set("jvm", null);
        set("environmentVariables", new HashMap<>());
        set("argLine", ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> option.matches("-(D|X(ss|mx|ms)|-add-|-enable-|javaagent:).*"))
                .map(option -> '"' + option + '"').collect(joining(" ")));
    }

    /** The option that this uses is appended to the JVM's command line, and leaves a late-bound argLine alone. */
    private void attachAgent() {
        // A build that sizes the heap in any way gets no limit from us.
        String own = argLine().replaceAll("-Xms|-XX:(Max|Initial|Min)(RAM|HeapSize)", "-Xmx");
        StringBuilder options = new StringBuilder("\"-javaagent:" + request.get("agent") + "=" + folder + "\"");
        request.<Map<String, String>>get("defaults").forEach((option, value) ->
                options.append(own.contains(option) ? "" : " \"" + option + value + "\""));
        set("debugForkedProcess", options.toString());
    }

    /** The test JVM's options, with the values that Surefire fills in late. */
    private String argLine() {
        Properties properties = event.getProject().getProperties();
        String line = get("argLine") + " " + properties.get("argLine") + " " + System.getenv("JAVA_TOOL_OPTIONS");
        for (String name : properties.stringPropertyNames()) {
            line = line.replace("@{" + name + "}", properties.getProperty(name));
        }
        return line;
    }

    private void narrow() {
        Map<String, List<String>> only = request.get("only");
        if (only == null) {
            return;
        }
        set("skipTests", !only.containsKey(suite));
        set("failIfNoSpecifiedTests", false);
        // Naming classes makes Surefire ignore its suite files, and its filters of methods.
        boolean filtered = get("includesFile") != null || get("excludesFile") != null
                || Stream.of("test", "includes", "excludes").anyMatch(name -> String.valueOf(get(name)).contains("#"));
        if (only.containsKey(suite) && suiteFiles().isEmpty() && !filtered) {
            set("test", String.join(",", only.get(suite)).replace('.', '/'));
        }
    }
}
