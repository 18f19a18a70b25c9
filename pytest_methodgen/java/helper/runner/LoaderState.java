package methodgen;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Measures what tests leave behind in one class loader: in the static fields of the project's classes, in Spring's
 * contexts and in the JVM's defaults. A field or a context is first looked at when its initialisation ends. While no
 * location has changed, a run in this loader starts from the same state as one in a new loader.
 */
final class LoaderState {
    private static final String SPRING = "spring";
    private static final String INITIALISER = "initialiser:";
    /** Spring's holders keep their state outside any context. */
    private static final Pattern SETS_UP_A_CONTEXT = Pattern.compile(Harmless.UNLISTED + "org\\.springframework\\.(?!.*Holder\\.).*");

    /** The state at one moment, and the length of the logs until then. */
    static final class Snapshot {
        private final Map<String, Digest> digests = new HashMap<>();
        private int accesses;
        private int writes;
    }

    private final ProjectLoader loader;
    /** These classes have no initialiser left to run, so looking at their fields runs none. */
    private final Set<String> ready = ConcurrentHashMap.newKeySet();
    private final Set<String> newlyInitialised = ConcurrentHashMap.newKeySet();
    private final Map<String, Digest> initial = new ConcurrentHashMap<>();
    private final Map<Object, Digest> contexts = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Map<Object, String> locationsOfContexts = Collections.synchronizedMap(new IdentityHashMap<>());
    private final Map<String, Integer> initialiserStarts = new ConcurrentHashMap<>();
    private final List<String> accessLog = Collections.synchronizedList(new ArrayList<>());
    /** These locations count as written, although no digest shows it. */
    private final List<String> writeLog = Collections.synchronizedList(new ArrayList<>());
    private final Set<String> unseen = ConcurrentHashMap.newKeySet();
    /** The initialisers that have run in this loader read these locations, which can change. */
    private final Set<String> readByInitialisers = ConcurrentHashMap.newKeySet();
    private volatile Thread testThread = Thread.currentThread();
    private Snapshot latest = new Snapshot();
    private int endOfTheLastTest;
    private int lookUpsAtTheStart;

    LoaderState(ProjectLoader loader) {
        this.loader = loader;
    }

    void defined(String name, boolean hasInitialiser) {
        if (!hasInitialiser) {
            ready.add(name);
        }
    }

    /** From now on, no run in this loader is fully measured. */
    void cannotSee(String what) {
        unseen.add(Harmless.UNLISTED + what);
    }

    void initialising(String name) {
        initialiserStarts.put(name, logAccesses());
    }

    /** An initialiser may keep what it reads of a change, even if that is undone before the test ends. */
    void initialised(String name) {
        logAccesses();
        Map<String, Digest> own = Digest.ofStatics(loader, name);
        Set<String> read = since(accessLog, initialiserStarts.getOrDefault(name, 0));
        read.add(GlobalState.JVM);
        Map<String, Digest> now = SpringContexts.areInUse(loader) ? new HashMap<>() : defaults();
        read.stream().map(location -> location.replaceFirst("\\.[^.]*$", "")).filter(ready::contains).distinct()
                .forEach(owner -> now.putAll(Digest.ofStatics(loader, owner)));
        if (read.stream().anyMatch(one -> now.containsKey(one) && !now.get(one).equals(initial.getOrDefault(one, Digest.NOTHING)))) {
            own.keySet().forEach(field -> writeLog.add(INITIALISER + field));
        }
        read.stream().filter(one -> now.containsKey(one) && now.get(one).isMutable).forEach(readByInitialisers::add);
        read.stream().filter(one -> now.containsKey(one) || one.equals(GlobalState.JVM))
                .forEach(one -> accessLog.add(INITIALISER + name + "<" + one));
        initial.putAll(own);
        ready.add(name);
        newlyInitialised.add(name);
    }

    /** Gives the classes whose initialisers have run since the last call. */
    Set<String> takeInitialised() {
        Set<String> names = new TreeSet<>(newlyInitialised);
        newlyInitialised.removeAll(names);
        return names;
    }

    /**
     * Spring starts a context before the first test that needs it, so each test's start is the time to look for one.
     * What the project has asked of Spring since the last test has then set that context up.
     */
    void adoptNewContexts() {
        int known = contexts.size();
        SpringContexts.of(loader).stream().filter(one -> !contexts.containsKey(one)).forEach(this::measure);
        for (int at = endOfTheLastTest; contexts.size() > known && at < logAccesses(); at++) {
            if (SETS_UP_A_CONTEXT.matcher(accessLog.get(at)).matches()) {
                accessLog.set(at, SPRING);
            }
        }
    }

    void testEnded() {
        endOfTheLastTest = logAccesses();
    }

    Set<String> readByInitialisers() {
        return new HashSet<>(readByInitialisers);
    }

    int contextCount() {
        return contexts.size();
    }

    /** Gives the state from which a launch starts on this thread. No test has run since the last snapshot. */
    Snapshot start() {
        testThread = Thread.currentThread();
        Effects.take(loader);
        accessLog.clear();
        endOfTheLastTest = 0;
        lookUpsAtTheStart = SpringContexts.lookUps(loader);
        writeLog.clear();
        Snapshot start = new Snapshot();
        start.digests.putAll(latest.digests);
        start.digests.putAll(defaults());
        defaults().forEach(initial::putIfAbsent);
        return start;
    }

    /** This must run on the tests' thread, whose thread-local values count too. */
    Snapshot snapshot() {
        Snapshot now = new Snapshot();
        now.accesses = logAccesses();
        now.digests.putAll(defaults());
        new ArrayList<>(ready).forEach(name -> now.digests.putAll(Digest.ofStatics(loader, name)));
        List<Object> live = SpringContexts.of(loader);
        live.stream().filter(this::measure).map(locationsOfContexts::get).forEach(writeLog::add);
        if (live.size() != contexts.size()) {
            writeLog.addAll(locationsOfContexts.values());
        }
        // A class whose initialiser has thrown is broken for all later tests.
        if (Probes.isInitialising()) {
            writeLog.add(GlobalState.JVM);
        }
        now.writes = writeLog.size();
        latest = now;
        return now;
    }

    Set<String> accessedSince(Snapshot before) {
        Set<String> accessed = since(accessLog, before.accesses);
        accessed.addAll(unseen);
        if (accessed.remove(SPRING) && contextCount() == 0) {
            accessed.add(Harmless.UNLISTED + "Spring or a database outside a test context");
        }
        return accessed;
    }

    /** An object that cannot be read counts as changed as soon as a field that leads to it is used. */
    Set<String> writtenBetween(Snapshot before, Snapshot after) {
        Set<String> accessed = accessedSince(before);
        Set<String> written = since(writeLog, before.writes);
        Set<Object> suspect = Collections.newSetFromMap(new IdentityHashMap<>());
        accessed.forEach(one -> suspect.addAll(after.digests.getOrDefault(one, Digest.NOTHING).unreadable));
        after.digests.forEach((location, digest) -> {
            Digest old = before.digests.getOrDefault(location, initial.getOrDefault(location, Digest.NOTHING));
            // Spring sets defaults as it starts, whatever the body.
            boolean isSprings = contextCount() > 0 && !location.contains(".") && !accessed.contains(location);
            if (!isSprings && (!digest.equals(old) || digest.unreadable.stream().anyMatch(suspect::contains))) {
                written.add(location);
            }
        });
        return written;
    }

    /** Tells whether all that has happened since the last start was on the list of harmless things. */
    boolean isMeasured() {
        logAccesses();
        return accessedSince(new Snapshot()).stream().noneMatch(location -> location.startsWith(Harmless.UNLISTED));
    }

    private int logAccesses() {
        accessLog.addAll(Effects.take(loader));
        return accessLog.size();
    }

    private static Set<String> since(List<String> log, int start) {
        synchronized (log) {
            return new HashSet<>(log.subList(Math.min(start, log.size()), log.size()));
        }
    }

    private Map<String, Digest> defaults() {
        Map<String, Digest> digests = new HashMap<>();
        GlobalState.defaults(testThread).forEach((location, values) -> digests.put(location, Digest.of(loader, one -> one.add(values))));
        return digests;
    }

    /**
     * Notes a context's state, and tells whether that may have changed. Only the class that starts a context is seen to
     * access it, which is enough: the survey runs each class in a loader of its own.
     */
    private boolean measure(Object context) {
        Digest now = Digest.of(loader, digest -> SpringContexts.addState(context, loader, digest));
        String location = SpringContexts.locationOf(context, loader);
        if (!location.equals(locationsOfContexts.put(context, location))) {
            accessLog.add(location);
        }
        boolean mayBeInUse = SpringContexts.lookUps(loader) != lookUpsAtTheStart;
        return !now.equals(contexts.put(context, now)) || mayBeInUse && !now.unreadable.isEmpty();
    }
}
