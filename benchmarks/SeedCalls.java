import java.lang.reflect.*;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Paths;
import java.util.*;
import java.util.concurrent.*;
import java.util.stream.Stream;

/**
 * For eqbench.py: finds one seeded call on which two versions of a method agree, and prints it as Java. Each line of
 * standard input names a class, a method and its number of parameters. The arguments are the two class folders.
 */
public class SeedCalls {
    record Value(Object value, String source) {
    }

    public static void main(String[] folders) throws Exception {
        java.io.PrintStream out = System.out;
        System.setOut(new java.io.PrintStream(java.io.OutputStream.nullOutputStream()));
        for (Scanner in = new Scanner(System.in); in.hasNext(); ) {
            String owner = in.next();
            String name = in.next();
            int count = in.nextInt();
            String found = "";
            for (int seed = 0, hangs = 0; seed < 300 && hangs < 8 && found.isEmpty(); seed++) {
                try {
                    String[] old = call(folders[0], owner, name, count, seed);
                    found = old[1].equals(call(folders[1], owner, name, count, seed)[1]) && !old[1].contains("NaN") ? old[0] : "";
                } catch (ExecutionException | TimeoutException unfit) {
                    hangs += unfit instanceof TimeoutException ? 1 : 0;
                }
            }
            out.println(found);
        }
        System.exit(0);
    }

    /** Gives the call's source, and all that it returned and left behind. */
    @SuppressWarnings("removal")
    static String[] call(String folder, String owner, String name, int count, int seed) throws Exception {
        Class<?> type = new URLClassLoader(new URL[] {Paths.get(folder).toUri().toURL()}).loadClass(owner);
        FutureTask<String[]> task = new FutureTask<>(() -> {
            Random random = new Random(seed);
            Executable member = Stream.of(name.equals("<init>") ? type.getDeclaredConstructors() : type.getDeclaredMethods())
                    .filter(one -> one.getParameterCount() == count
                    && (one instanceof Constructor || one.getName().equals(name))).findAny().get();
            boolean hasReceiver = member instanceof Method && !Modifier.isStatic(member.getModifiers());
            Value receiver = hasReceiver ? any(type, random) : new Value(null, type.getSimpleName());
            Value result = invoke(member, receiver, random);
            return new String[] {result.source, state(result.value) + state(receiver.value) + fields(type, null)};
        });
        Thread thread = new Thread(task);
        thread.start();
        try {
            return task.get(200, TimeUnit.MILLISECONDS);
        } finally {
            thread.stop();
        }
    }

    static Value invoke(Executable member, Value receiver, Random random) throws Exception {
        List<Value> arguments = new ArrayList<>();
        for (Class<?> parameter : member.getParameterTypes()) {
            arguments.add(any(parameter, random));
        }
        Object[] values = arguments.stream().map(Value::value).toArray();
        String listed = "(" + String.join(", ", arguments.stream().map(Value::source).toList()) + ")";
        member.setAccessible(true);
        return member instanceof Method method ? new Value(method.invoke(receiver.value, values),
                receiver.source + "." + member.getName() + listed)
                : new Value(((Constructor<?>) member).newInstance(values),
                "new " + member.getDeclaringClass().getSimpleName() + listed);
    }

    static Value any(Class<?> type, Random random) throws Exception {
        int whole = random.nextInt(4) == 0 ? random.nextInt(3) : random.nextInt(25) - 8;
        double real = random.nextBoolean() ? whole : whole / 8.0;
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), 4);
            StringJoiner source = new StringJoiner(", ", "new " + type.getSimpleName() + " {", "}");
            for (int at = 0; at < 4; at++) {
                Value item = any(type.getComponentType(), random);
                Array.set(array, at, item.value);
                source.add(item.source);
            }
            return new Value(array, source.toString());
        }
        return switch (type.getName()) {
            case "int" -> new Value(whole, "" + whole);
            case "long" -> new Value((long) whole, whole + "L");
            case "double" -> new Value(real, "" + real);
            case "float" -> new Value((float) real, real + "f");
            case "boolean" -> new Value(whole > 0, "" + (whole > 0));
            default -> invoke(Stream.of(type.getDeclaredConstructors()).max(Comparator.comparing(Executable::getParameterCount))
                    .get(), null, random);
        };
    }

    static String state(Object value) throws Exception {
        return value == null || value.getClass().getClassLoader() == null ? Arrays.deepToString(new Object[] {value})
                : fields(value.getClass(), value);
    }

    static String fields(Class<?> type, Object owner) throws Exception {
        StringBuilder text = new StringBuilder();
        for (Field field : type.getDeclaredFields()) {
            field.setAccessible(true);
            text.append(Modifier.isStatic(field.getModifiers()) == (owner == null) ? state(field.get(owner)) : "");
        }
        return text.toString();
    }
}
