package methodgen;

import static java.util.Collections.emptyList;
import static java.util.Collections.singletonList;

import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Notes which locations the code of the project and of its tests touches. A location is a static field of the project,
 * as CLASS.FIELD, or one of those in harmless.txt.
 */
public final class Effects {
    /** These are the top-level classes of the project and of its tests. */
    static final Set<String> PROJECT = new HashSet<>();
    private static final boolean[] IS_USED = new boolean[1 << 18];
    /** Each use has a caller, a kind, an owner and a name. */
    private static final List<String[]> USES = new ArrayList<>();
    private static final Map<String, Integer> NUMBERS = new HashMap<>();
    private static final Set<Object> REFLECTED = ConcurrentHashMap.newKeySet();
    private static final Set<String> LISTED = ConcurrentHashMap.newKeySet();

    private Effects() {
    }

    public static void use(int number) {
        IS_USED[number] = true;
    }

    public static void reflect(Object classOrMember) {
        if (classOrMember != null) {
            REFLECTED.add(classOrMember);
        }
    }

    /** A list of a class's methods shows those that javac makes of a body's lambdas. */
    public static void list(Class<?> kind) {
        if (kind != null && isOfTheProject(kind.getName())) {
            LISTED.add(kind.getName());
        }
    }

    static boolean isOfTheProject(String className) {
        int nested = className.indexOf('$', className.lastIndexOf('.') + 2);
        return PROJECT.contains(nested < 0 ? className : className.substring(0, nested));
    }

    /** Numbers a use for EffectHooks, or gives -1 if it touches nothing. The project's methods report themselves. */
    static synchronized int numberOf(String[] use) {
        String key;
        if (isOfTheProject(use[2])) {
            // javac and coverage keep their own caches in fields whose names start so.
            key = use[1].equals("call") || use[3].startsWith("$") ? "" : use[1] + " " + use[2] + "." + use[3];
        } else {
            key = String.join(",", Harmless.locations(use[0], use[1], use[2] + "." + use[3]));
        }
        if (!key.isEmpty() && !NUMBERS.containsKey(key)) {
            IS_USED[USES.size()] = false;
            NUMBERS.put(key, USES.size());
            USES.add(use);
        }
        return NUMBERS.getOrDefault(key, -1);
    }

    /** Gives the locations that were touched since the last call. */
    static Set<String> take(ProjectLoader loader) {
        Set<String> locations = new HashSet<>();
        try {
            for (String[] use : takeUses()) {
                locations.addAll(locationsOf(use, loader.find(use[2])));
            }
            for (Iterator<Object> each = REFLECTED.iterator(); each.hasNext(); each.remove()) {
                locations.addAll(locationsOf(each.next()));
            }
            for (Iterator<String> each = LISTED.iterator(); each.hasNext(); each.remove()) {
                locations.add("stack:the methods of " + each.next());
            }
        } catch (LinkageError unreadable) {
            locations.add(Harmless.UNLISTED + unreadable);
        }
        return locations;
    }

    private static synchronized List<String[]> takeUses() {
        List<String[]> used = new ArrayList<>();
        for (int number = 0; number < USES.size(); number++) {
            if (IS_USED[number]) {
                IS_USED[number] = false;
                used.add(USES.get(number));
            }
        }
        return used;
    }

    /** Bytecode names a static member by the class through which it is used, which may only inherit it. */
    private static List<String> locationsOf(String[] use, Class<?> owner) {
        if (!isOfTheProject(use[2])) {
            return Harmless.locations(use[0], use[1], use[2] + "." + use[3]);
        }
        boolean isField = !use[1].startsWith("static");
        Class<?> declaring = isField ? declaringField(owner, use[3]) : declaringOutside(owner, use[3]);
        if (declaring == null) {
            return emptyList();
        }
        String member = declaring.getName() + "." + use[3];
        return isOfTheProject(declaring.getName()) ? singletonList(member) : Harmless.locations(use[0], use[1], member);
    }

    private static Class<?> declaringField(Class<?> owner, String name) {
        if (owner == null || Arrays.stream(owner.getDeclaredFields()).anyMatch(field -> field.getName().equals(name))) {
            return owner;
        }
        for (Class<?> implemented : owner.getInterfaces()) {
            Class<?> found = declaringField(implemented, name);
            if (found != null) {
                return found;
            }
        }
        return declaringField(owner.getSuperclass(), name);
    }

    private static Class<?> declaringOutside(Class<?> owner, String name) {
        for (Class<?> kind = owner; kind != null && kind != Object.class; kind = kind.getSuperclass()) {
            if (!isOfTheProject(kind.getName())
                    && Arrays.stream(kind.getDeclaredMethods()).anyMatch(one -> one.getName().equals(name))) {
                return kind;
            }
        }
        return null;
    }

    private static List<String> locationsOf(Object reflected) {
        if (reflected instanceof Class) {
            Class<?> kind = (Class<?>) reflected;
            boolean isKnown = kind.isArray() || kind.getClassLoader() == null || isOfTheProject(kind.getName());
            return isKnown ? emptyList() : Harmless.locations("", "call", kind.getName() + ".<init>");
        }
        Member member = (Member) reflected;
        String owner = member.getDeclaringClass().getName();
        String name = owner + "." + (member instanceof Field || member instanceof Method ? member.getName() : "<init>");
        boolean isStatic = Modifier.isStatic(member.getModifiers());
        if (isOfTheProject(owner)) {
            return member instanceof Field && isStatic ? singletonList(name) : emptyList();
        }
        if (!Modifier.isPublic(member.getModifiers())) {
            return singletonList(Harmless.UNLISTED + name);
        }
        boolean isVoid = member instanceof Method && ((Method) member).getReturnType() == void.class;
        boolean isVariable = member instanceof Field && !Modifier.isFinal(member.getModifiers());
        String use = isStatic && isVoid ? "static void" : isStatic && isVariable ? "put" : "call";
        return Harmless.locations("", use, name);
    }
}
