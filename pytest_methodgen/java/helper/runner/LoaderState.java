package methodgen;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Notices when tests change what outlives them in a class loader: the static fields of the project's classes, and the
 * beans and databases of Spring's contexts. Each is first looked at when its initialisation ends. While none has
 * changed, a run in this loader starts from the same state as one in a new loader.
 */
final class LoaderState {
    /** These are the class files of the project's loaded classes, as Latin-1 text. */
    private final Map<String, String> files = new ConcurrentHashMap<>();
    final Set<String> projectClasses = files.keySet();
    private final Map<String, Set<String>> changedBefore = new ConcurrentHashMap<>();
    volatile boolean isBlind;
    private final Map<String, Long> classes = new ConcurrentHashMap<>();
    private final Map<Object, Long> contexts = new IdentityHashMap<>();
    private final ProjectLoader loader;
    private final Set<String> newlyInitialised = ConcurrentHashMap.newKeySet();
    private final int defaults = GlobalState.digestOfDefaults();
    private final ThreadLocal<Boolean> isLooking = ThreadLocal.withInitial(() -> false);
    private volatile boolean wasInitialisedAmidChange;
    private boolean hasChanged;

    LoaderState(ProjectLoader loader) {
        this.loader = loader;
    }

    void defined(String name, byte[] file, boolean hasInitialiser) {
        files.put(name, new String(file, ISO_8859_1));
        if (!hasInitialiser) {
            classes.put(name, Digest.OF_DEFAULT_VALUES);
        }
    }

    /** An initialiser may keep what it reads of a change, even if that is undone before the test ends. */
    void initialising(String name) {
        if (!isLooking.get()) {
            isLooking.set(true);
            changedBefore.put(name, classes.keySet().stream().filter(one -> digestOfClass(one) != classes.get(one)).collect(toSet()));
            wasInitialisedAmidChange |= !SpringContexts.areInUse(loader) && defaults != GlobalState.digestOfDefaults();
            isLooking.set(false);
        }
    }

    void initialised(String name) {
        Set<String> changed = changedBefore.remove(name);
        wasInitialisedAmidChange |= changed != null && !changed.isEmpty() && reachedFrom(name).removeAll(changed);
        if (files.containsKey(name)) {
            newlyInitialised.add(name);
            classes.put(name, digestOfClass(name));
        }
    }

    /** Gives the loaded classes of the project that a class names, and so on from there. */
    private Set<String> reachedFrom(String start) {
        Set<String> reached = new TreeSet<>();
        Deque<String> waiting = new ArrayDeque<>(Collections.singleton(start));
        while (!waiting.isEmpty()) {
            String file = files.getOrDefault(waiting.pop(), "");
            files.keySet().stream().filter(name -> file.contains(name.replace('.', '/')) && reached.add(name)).forEach(waiting::push);
        }
        return reached;
    }

    /** Gives the classes whose initialisers have run since the last call. */
    Set<String> takeInitialised() {
        Set<String> names = new TreeSet<>(newlyInitialised);
        newlyInitialised.removeAll(names);
        return names;
    }

    /** Spring starts a context before the first test that needs it, so each test's start is the time to look for one. */
    synchronized void adoptNewContexts() {
        SpringContexts.of(loader).forEach(context -> contexts.computeIfAbsent(context, this::digestOf));
    }

    /** Tells whether anything has changed since the last call. */
    synchronized boolean takeChange() {
        boolean changed = isBlind || wasInitialisedAmidChange || Probes.isInitialising();
        wasInitialisedAmidChange = false;
        for (String name : classes.keySet()) {
            long now = digestOfClass(name);
            changed |= classes.put(name, now) != now;
        }
        List<Object> live = SpringContexts.of(loader);
        changed |= live.size() != contexts.size();
        for (Object context : live) {
            Long now = digestOf(context);
            changed |= !now.equals(contexts.put(context, now));
        }
        hasChanged |= changed;
        return changed;
    }

    synchronized boolean hasChanged() {
        return hasChanged;
    }

    synchronized int contextCount() {
        return contexts.size();
    }

    private long digestOfClass(String name) {
        return Digest.of(loader, digest -> digest.addStatics(loader.find(name)));
    }

    private long digestOf(Object context) {
        return Digest.of(loader, digest -> SpringContexts.addState(context, loader, digest));
    }
}
