package methodgen;

import java.io.File;
import java.lang.instrument.ClassFileTransformer;
import java.nio.ByteBuffer;
import java.security.ProtectionDomain;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Predicate;

/** Applies {@code Metering} to each main class of the project as it is loaded, and swaps the twins in. */
final class Meter implements ClassFileTransformer {
    volatile List<String> folders = Collections.emptyList();
    /** These are in Base64, by the name of their file. */
    volatile Map<String, String> twins = Collections.emptyMap();
    private final BiFunction<byte[], Predicate<String>, byte[]> metering;
    private final Map<ByteBuffer, byte[]> cache = new ConcurrentHashMap<>();

    Meter(BiFunction<byte[], Predicate<String>, byte[]> metering) {
        this.metering = metering;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] file) {
        if (!(loader instanceof ProjectLoader) || name == null || !isOfTheProject(name)) {
            return null;
        }
        String twin = twins.get(name + ".class");
        byte[] bytes = twin == null ? file : Base64.getDecoder().decode(twin);
        ByteBuffer key = ByteBuffer.wrap(bytes);
        if (!cache.containsKey(key)) {
            cache.put(key, metered(bytes));
        }
        return cache.get(key);
    }

    private byte[] metered(byte[] bytes) {
        try {
            return metering.apply(bytes, this::isOfTheProject);
        } catch (IndexOutOfBoundsException tooLargeForAClassFile) {
            return bytes; // Without this, the JVM would load the file and not its twin.
        }
    }

    private boolean isOfTheProject(String name) {
        for (String folder : folders) {
            if (new File(folder, name + ".class").exists()) {
                return true;
            }
        }
        return false;
    }
}
