package methodgen;

import com.sun.tools.javac.platform.JDKPlatformProvider;
import com.sun.tools.javac.platform.PlatformDescription;
import com.sun.tools.javac.platform.PlatformProvider;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives javac {@code --release kept-N}, which is {@code --release N} with the JDK's list of that release's classes left
 * open. Opening it anew is half of a small compile.
 */
public final class KeptReleases implements PlatformProvider {
    private static final String PREFIX = "kept-";
    private static final PlatformProvider JDK = new JDKPlatformProvider();
    private static final Map<String, PlatformDescription> OPEN = new HashMap<>();

    @Override
    public Iterable<String> getSupportedPlatformNames() {
        List<String> names = new ArrayList<>();
        JDK.getSupportedPlatformNames().forEach(name -> names.add(PREFIX + name));
        return names;
    }

    @Override
    public PlatformDescription getPlatform(String name, String options) throws PlatformNotSupported {
        if (!OPEN.containsKey(name)) {
            PlatformDescription real = JDK.getPlatform(name.substring(PREFIX.length()), options);
            Object files = real.getFileManager();
            OPEN.put(name, (PlatformDescription) Proxy.newProxyInstance(getClass().getClassLoader(),
                    new Class<?>[] {PlatformDescription.class}, (proxy, method, arguments) ->
                            method.getName().equals("close") ? null
                                    : method.getName().equals("getFileManager") ? files : method.invoke(real, arguments)));
        }
        return OPEN.get(name);
    }
}
