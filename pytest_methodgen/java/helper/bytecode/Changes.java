package methodgen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Finds what a patch has changed in the classes of one compilation. judge/fast/changes.py describes the reply. */
public final class Changes implements Function<Map<String, Object>, Map<String, Object>> {
    private static final String SERIALIZATION = "(read|write)Object(NoData)?|readResolve|writeReplace";

    @Override
    public Map<String, Object> apply(Map<String, Object> request) {
        try {
            return new Comparison(new ClassSet(request, false), new ClassSet(request, true)).toJson();
        } catch (IOException | NoSuchAlgorithmException unreadable) {
            throw new IllegalStateException(unreadable);
        }
    }

    static List<String> parametersOf(MethodNode method) {
        return Stream.of(Type.getArgumentTypes(method.desc)).map(Type::getClassName).collect(toList());
    }

    private static final class Comparison {
        private final ClassSet before;
        private final ClassSet after;
        private final MessageDigest digest;
        private final List<String> differing = new ArrayList<>();
        private final List<Object> methods = new ArrayList<>();
        private final Set<String> methodNames = new TreeSet<>();
        private final Set<String> redeclared = new TreeSet<>();
        private final Set<String> withHelpers = new TreeSet<>();
        private final Set<String> privateNames = new TreeSet<>();
        private boolean changesApi;

        Comparison(ClassSet before, ClassSet after) throws NoSuchAlgorithmException {
            this.before = before;
            this.after = after;
            digest = MessageDigest.getInstance("SHA-256");
        }

        Map<String, Object> toJson() {
            Set<String> names = new TreeSet<>(before.files.keySet());
            names.addAll(after.files.keySet());
            names.forEach(this::compare);
            String id = new BigInteger(1, digest.digest()).toString(36);
            String only = differing.size() == 1 && redeclared.isEmpty() ? differing.get(0) : "";
            boolean stays = before.files.containsKey(only) && after.files.containsKey(only) && !before.isLocal(only);
            byte[] switched =
                    stays ? Transplant.of(before.files.get(only), after.files.get(only), methodNames, id) : null;
            return Json.object("digest", differing.isEmpty() && redeclared.isEmpty() ? "" : id, "methods", methods,
                    "redeclared", redeclared, "with_helpers", withHelpers,
                    "changes_api", changesApi, "private_names", privateNames,
                    "switched", switched == null ? null : Arrays.asList(only.replace('/', '.'), switched));
        }

        private void compare(String name) {
            byte[] code = after.bytecodeOf(name);
            if (!Arrays.equals(before.files.get(name), after.files.get(name))
                    && !Arrays.equals(code, before.bytecodeOf(name))) {
                differing.add(name);
                digest.update(code);
            }
            ClassNode old = before.isLocal(name) ? null : before.classes.get(name);
            ClassNode now = after.isLocal(name) ? null : after.classes.get(name);
            if (old != null && now != null) {
                compareDeclarations(old, now);
                compareMethods(name);
            } else if (old != null || now != null) {
                redeclared.add(name);
                ClassNode kind = old == null ? now : old;
                boolean isPrivate = kind.innerClasses.stream().anyMatch(one -> one.name.equals(name)
                        && (one.access & Opcodes.ACC_PRIVATE) != 0 && privateNames.add(one.innerName));
                changesApi |= !isPrivate;
            }
        }

        private void compareDeclarations(ClassNode old, ClassNode now) {
            String name = old.name;
            Map<String, MethodNode> known = before.methodsOf(name);
            Map<String, MethodNode> present = after.methodsOf(name);
            if (!known.keySet().containsAll(present.keySet())) {
                withHelpers.add(name);
            }
            // Like a lambda, a new helper shows only to a test that lists its class's methods.
            Predicate<String> isNoNewHelper = member -> known.containsKey(member) || !isHelper(present.get(member));
            if (!before.declarationsOf(name, member -> true).equals(after.declarationsOf(name, isNoNewHelper))) {
                redeclared.add(name);
                changesApi |= !before.declarationsOf(name, member -> false)
                        .equals(after.declarationsOf(name, member -> false));
                now.fields.stream().filter(field -> old.fields.stream().noneMatch(own -> own.name.equals(field.name)))
                        .forEach(field -> privateNames.add(field.name));
            }
            for (String method : known.keySet()) {
                String names = after.parameterNamesOf(name, method);
                if (!names.equals(before.parameterNamesOf(name, method))) {
                    redeclared.add(name);
                    digest.update((method + names).getBytes(UTF_8));
                }
            }
        }

        private static boolean isHelper(MethodNode method) {
            return method != null && method.visibleAnnotations == null && method.invisibleAnnotations == null
                    && !method.name.matches(SERIALIZATION) && !method.name.equals("<init>");
        }

        private void compareMethods(String name) {
            Map<String, MethodNode> known = before.methodsOf(name);
            Map<String, MethodNode> present = after.methodsOf(name);
            known.putIfAbsent("<clinit>()V", null);
            known.forEach((key, method) -> {
                if (before.codeOf(name, method).equals(after.codeOf(name, present.get(key)))) {
                    return;
                }
                if (key.startsWith("<clinit>")) {
                    redeclared.add(name);
                } else {
                    methodNames.add(method.name + method.desc);
                    methods.add(Arrays.asList(name.replace('/', '.'), method.name, parametersOf(method)));
                }
            });
        }
    }
}
