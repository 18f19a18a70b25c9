package methodgen;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs tests on the JUnit Platform. The project and its libraries are loaded anew after each {@code release}. */
public final class Runner {
    private Map<String, Object> setup;
    private GlobalState state;
    private Launcher launcher;

    public static void main(String[] args) throws IOException {
        Channel.serve(args, new Runner()::answer);
    }

    private Map<String, Object> answer(Map<String, Object> request, Channel channel) throws IOException, InterruptedException {
        String operation = Json.get(request, "op");
        return operation.equals("setup") ? setUp(request) : operation.equals("run") ? run(request) : release();
    }

    private Map<String, Object> setUp(Map<String, Object> request) {
        setup = request;
        Json.<Map<String, String>>get(setup, "properties").forEach(System::setProperty);
        System.setOut(sink());
        System.setErr(sink());
        state = new GlobalState();
        return Json.object();
    }

    /** A closed stream would make later tests see errors. */
    private static PrintStream sink() {
        OutputStream nowhere = new OutputStream() {
            @Override
            public void write(int one) {
            }

            @Override
            public void write(byte[] many, int start, int count) {
            }
        };
        return new PrintStream(nowhere) {
            @Override
            public void close() {
            }
        };
    }

    private Map<String, Object> run(Map<String, Object> request) throws IOException, InterruptedException {
        if (SystemLoader.project == null) {
            List<URL> urls = new ArrayList<>();
            for (String entry : Json.<List<String>>get(setup, "class_path")) {
                urls.add(Paths.get(entry).toUri().toURL());
            }
            Probes.reset(Json.<Double>get(request, "probes").intValue());
            SystemLoader.project = new ProjectLoader(urls.toArray(new URL[0]));
        }
        boolean survey = Json.get(request, "survey");
        Results results = new Results(new HashSet<>(Json.<List<String>>get(request, "ignore")),
                new HashSet<>(Json.<List<String>>get(request, "may_abort")), survey);
        // A thread of its own leaves no thread-local value and no interrupt behind.
        FutureTask<Void> launch = new FutureTask<>(() -> launch(request, results), null);
        Thread thread = new Thread(launch, "main");
        thread.setContextClassLoader(SystemLoader.project);
        long start = System.nanoTime();
        thread.start();
        String broke = null;
        try {
            launch.get();
        } catch (ExecutionException e) {
            broke = results.failure != null ? null : Results.message(e.getCause());
        }
        results.entered.addAll(Probes.takeEntered());
        return Json.object("passed", results.passed, "failure", results.failure, "broke", broke,
                "seconds", (System.nanoTime() - start) / 1e9, "tests", results.tests, "units", results.units,
                "entered", results.entered, "lines", Probes.lineBits(), "loaded", survey ? SystemLoader.project.loaded : null);
    }

    private void launch(Map<String, Object> request, Results results) {
        LauncherDiscoveryRequestBuilder tests = LauncherDiscoveryRequestBuilder.request()
                .configurationParameters(Json.get(setup, "configuration"));
        Json.<List<String>>get(request, "classes").forEach(name -> tests.selectors(DiscoverySelectors.selectClass(name)));
        Json.<List<String>>get(request, "units").forEach(id -> tests.selectors(DiscoverySelectors.selectUniqueId(id)));
        List<String> included = Json.get(setup, "include_tags");
        List<String> excluded = Json.get(setup, "exclude_tags");
        if (!included.isEmpty()) {
            tests.filters(TagFilter.includeTags(included));
        }
        if (!excluded.isEmpty()) {
            tests.filters(TagFilter.excludeTags(excluded));
        }
        launcher = launcher != null ? launcher : LauncherFactory.create();
        launcher.execute(tests.build(), results);
    }

    private Map<String, Object> release() throws IOException, InterruptedException {
        boolean clean = state.restore();
        if (clean && SystemLoader.project != null) {
            SystemLoader.project.close();
        }
        SystemLoader.project = null;
        launcher = null;
        return Json.object("clean", clean);
    }
}
