package methodgen;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;

/** The contexts that Spring's test support has cached in a class loader, and the state that tests can leave in them. */
final class SpringContexts {
    private static final String CACHE = "org.springframework.test.context.cache.DefaultCacheAwareContextLoaderDelegate";

    private SpringContexts() {
    }

    static boolean areInUse(ProjectLoader loader) {
        return loader.find(CACHE) != null;
    }

    static List<Object> of(ProjectLoader loader) {
        Class<?> owner = loader.find(CACHE);
        try {
            Object cache = owner == null ? null : read(owner, "defaultContextCache", null);
            return cache == null ? new ArrayList<>() : new ArrayList<>(((Map<?, ?>) read(cache.getClass(), "contextMap", cache)).values());
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unknownVersion) {
            loader.state.isBlind = true;
            return new ArrayList<>();
        }
    }

    /** Adds the project's beans and the rows of each database. Spring's own caches are emptied instead. */
    static void addState(Object context, ProjectLoader loader, Digest digest) throws Exception {
        Object factory = call(context, "getBeanFactory");
        Method singleton = factory.getClass().getMethod("getSingleton", String.class);
        Method isDefined = factory.getClass().getMethod("containsBeanDefinition", String.class);
        Class<?> caches = loader.find("org.springframework.cache.CacheManager");
        for (String name : (String[]) call(factory, "getSingletonNames")) {
            Object bean = singleton.invoke(factory, name);
            if (bean instanceof DataSource) {
                addRows((DataSource) bean, digest);
            } else if (caches != null && caches.isInstance(bean)) {
                for (Object cache : (Collection<?>) call(bean, "getCacheNames")) {
                    call(caches.getMethod("getCache", String.class).invoke(bean, cache), "clear");
                }
            } else if (bean != null && bean.getClass().getName().startsWith("java.util.")) {
                // Those that have no definition are the server's and the JVM's own properties.
                digest.add((Boolean) isDefined.invoke(factory, name) ? bean : null);
            } else if (bean != null && isOfTheProject(bean.getClass(), loader)) {
                digest.add(behindItsProxy(bean, loader));
            }
        }
    }

    private static boolean isOfTheProject(Class<?> kind, ProjectLoader loader) {
        return loader.state.projectClasses.contains(kind.getName().split("\\$\\$|\\$MockitoMock")[0]);
    }

    private static Object behindItsProxy(Object bean, ProjectLoader loader) throws Exception {
        Class<?> proxy = loader.find("org.springframework.aop.framework.Advised");
        return proxy != null && proxy.isInstance(bean) ? call(call(bean, "getTargetSource"), "getTarget") : bean;
    }

    private static void addRows(DataSource source, Digest digest) throws Exception {
        try (Connection connection = source.getConnection(); Statement query = connection.createStatement();
                ResultSet tables = connection.getMetaData().getTables(null, null, "%", new String[] {"TABLE", "BASE TABLE"})) {
            while (tables.next()) {
                String schema = tables.getString("TABLE_SCHEM");
                if ("INFORMATION_SCHEMA".equalsIgnoreCase(schema)) {
                    continue;
                }
                String table = (schema == null ? "" : '"' + schema + "\".") + '"' + tables.getString("TABLE_NAME") + '"';
                digest.add(table);
                try (ResultSet rows = query.executeQuery("SELECT * FROM " + table)) {
                    while (rows.next()) {
                        for (int column = rows.getMetaData().getColumnCount(); column > 0; column--) {
                            digest.add(rows.getString(column));
                        }
                    }
                }
            }
        }
    }

    /** Calls a public method without parameters, also where the object's own class is not public. */
    static Object call(Object target, String name) throws ReflectiveOperationException {
        Method method = target.getClass().getMethod(name);
        method.setAccessible(true);
        return method.invoke(target);
    }

    private static Object read(Class<?> owner, String name, Object target) throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(target);
    }
}
