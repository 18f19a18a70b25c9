package methodgen;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Base64;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.Launcher;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/**
 * Runs tests on the JUnit Platform. The project and its libraries are loaded anew after each {@code release}, except in
 * the kept loader, where a candidate's body is switched in place.
 */
public final class Runner {
    private Map<String, Object> setup;
    private GlobalState state;
    private ProjectLoader kept;
    /** The launches in one loader share a thread, as the build's test classes do. It ends with the release. */
    private ExecutorService executor;
    private Thread testThread;
    private boolean wasInterrupted;
    private boolean hasWritten;
    /** Once tests have done something that we cannot measure or undo, no later candidate may have this JVM. */
    private boolean isTainted;
    private final Map<ProjectLoader, Launcher> launchers = new HashMap<>();

    public static void main(String[] args) throws IOException {
        Channel.serve(args, new Runner()::answer);
    }

    private Map<String, Object> answer(Map<String, Object> request, Channel channel) throws Exception {
        switch (Json.<String>get(request, "op")) {
            case "setup":
                return setUp(request);
            case "switch":
                return switchBody(request);
            case "run":
                return run(request);
            default:
                return release(Json.get(request, "keep"));
        }
    }

    Map<String, Object> setUp(Map<String, Object> request) throws IOException, ReflectiveOperationException {
        setup = request;
        List<String> jars = Json.get(setup, "bytecode_jars");
        if (!jars.isEmpty()) {
            Agent.instrumentation.addTransformer(new Agent(Bytecode.helper("EffectHooks", jars), Json.get(setup, "class_path")));
        }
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

    ProjectLoader newLoader(boolean isWatched) throws IOException {
        return new ProjectLoader(Bytecode.urls(Json.get(setup, "class_path")), isWatched);
    }

    private ProjectLoader kept() throws IOException {
        return kept = kept != null ? kept : newLoader(true);
    }

    /** The candidate's files are not on disk yet, so the kept loader finds the true classes. */
    private Map<String, Object> switchBody(Map<String, Object> request) throws Exception {
        String bytes = Json.get(request, "bytes");
        kept().switchTo(Json.get(request, "name"), bytes == null ? null : Base64.getDecoder().decode(bytes));
        return Json.object();
    }

    private Map<String, Object> run(Map<String, Object> request) throws Exception {
        boolean survey = Json.get(request, "survey");
        if (request.get("guard") != null) {
            GuardSetup.arm(Agent.instrumentation, Json.get(request, "guard"));
        }
        if (SystemLoader.project == null) {
            Probes.reset(Json.<Double>get(request, "probes").intValue());
            SystemLoader.project = Json.<Boolean>get(request, "kept") ? kept() : newLoader(Agent.instrumentation != null);
            executor = Executors.newSingleThreadExecutor(this::newTestThread);
        }
        ProjectLoader loader = SystemLoader.project;
        Results results = new Results(new HashSet<>(Json.<List<String>>get(request, "ignore")),
                new HashSet<>(Json.<List<String>>get(request, "may_abort")), survey, loader.state, Json.get(request, "watch"));
        Set<String> inputs = loader.state == null ? new HashSet<>() : loader.state.readByInitialisers();
        long start = System.nanoTime();
        String broke = null;
        try {
            executor.submit(() -> launch(request, results)).get();
        } catch (ExecutionException e) {
            broke = results.failure != null ? null : Results.message(e.getCause());
        }
        hasWritten |= !results.written.isEmpty();
        isTainted |= results.accessed.stream().anyMatch(location -> location.startsWith(Harmless.UNLISTED));
        results.enteredOutsideUnits.addAll(Probes.takeEntered());
        return Json.object("token", request.get("token"), "passed", results.passed, "failure", results.failure, "broke", broke,
                "seconds", (System.nanoTime() - start) / 1e9, "tests", results.tests, "units", results.units,
                "outside_units", results.enteredOutsideUnits, "in_initialisers", Probes.takeEnteredByInitialisers(),
                "calls", Probes.calls(), "changers", results.changers, "lines", Probes.lineBits(),
                "refused", GuardSetup.hasRefused(), "accessed", results.accessed, "written", results.written,
                "reaches_initialisers", !Collections.disjoint(inputs, results.accessed),
                "contexts", loader.state == null ? 0 : loader.state.contextCount(),
                "initialised", loader.state == null ? new HashSet<>() : loader.state.takeInitialised(),
                "loaded", survey ? loader.loaded : null);
    }

    private Thread newTestThread(Runnable work) {
        testThread = new Thread(work, "main");
        testThread.setContextClassLoader(SystemLoader.project);
        return testThread;
    }

    private Object launch(Map<String, Object> request, Results results) throws InterruptedException {
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
        results.start();
        try {
            execute(request, results);
        } finally {
            results.finish();
            wasInterrupted = Thread.interrupted();
            if (results.accessed.remove("threads") && !state.noThreadIsLeft()) {
                results.accessed.add(Harmless.UNLISTED + "a thread that is left running");
            }
        }
        return null;
    }

    void execute(Map<String, Object> request, TestExecutionListener listener) {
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
        launchers.computeIfAbsent(SystemLoader.project, unused -> LauncherFactory.create()).execute(tests.build(), listener);
    }

    /** Drops the loader that was in use, unless it is the kept one, is wanted again and is as it was. */
    Map<String, Object> release(boolean keep) throws IOException, InterruptedException {
        ProjectLoader loader = SystemLoader.project;
        if (executor != null) {
            executor.shutdown();
            testThread.join();
        }
        isTainted |= loader.state != null && !loader.state.isMeasured();
        boolean stays = loader == kept && keep && !hasWritten;
        hasWritten = false;
        wasInterrupted = false;
        kept = loader == kept && !stays ? null : kept;
        boolean hadContexts = !stays && loader.state != null && loader.state.contextCount() > 0;
        boolean clean = !isTainted && !hadContexts && state.restore(kept == null ? null : kept.state);
        if (clean && !stays) {
            launchers.remove(loader);
            loader.close();
        }
        SystemLoader.project = null;
        return Json.object("clean", clean);
    }
}
