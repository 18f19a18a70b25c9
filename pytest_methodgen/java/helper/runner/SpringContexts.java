package methodgen;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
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
    private static final String CACHES = "org.springframework.cache.CacheManager";
    private static final String NO_CACHES = "org.springframework.cache.support.NoOpCacheManager";
    private static final String STORES = "stores";

    private interface Question<T> {
        T about(Object cache) throws ReflectiveOperationException;
    }

    private SpringContexts() {
    }

    static boolean areInUse(ProjectLoader loader) {
        return loader.find(CACHE) != null;
    }

    static List<Object> of(ProjectLoader loader) {
        return ask(loader, cache -> new ArrayList<>(((Map<?, ?>) read(cache.getClass(), "contextMap", cache)).values()), new ArrayList<>());
    }

    /** Counts how often tests have asked for a context. */
    static int lookUps(ProjectLoader loader) {
        return ask(loader, cache -> (Integer) call(cache, "getHitCount") + (Integer) call(cache, "getMissCount"), 0);
    }

    private static <T> T ask(ProjectLoader loader, Question<T> question, T withoutACache) {
        Class<?> owner = loader.find(CACHE);
        try {
            Object cache = owner == null ? null : read(owner, "defaultContextCache", null);
            return cache == null ? withoutACache : question.about(cache);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unknownVersion) {
            loader.state.cannotSee("this version of Spring");
            return withoutACache;
        }
    }

    /**
     * Names a context's state. Contexts may share a database or a cache, so all that have one are one location. Any
     * other shares nothing with a context that is set up otherwise, which a different count of beans proves.
     */
    static String locationOf(Object context, ProjectLoader loader) {
        try {
            Object factory = call(context, "getBeanFactory");
            Method singleton = factory.getClass().getMethod("getSingleton", String.class);
            Class<?> caches = loader.find(CACHES);
            for (String name : (String[]) call(factory, "getSingletonNames")) {
                Object bean = singleton.invoke(factory, name);
                if (bean instanceof DataSource || caches != null && caches.isInstance(bean) && !bean.getClass().getName().equals(NO_CACHES)) {
                    return STORES;
                }
            }
            return "context of " + call(factory, "getBeanDefinitionCount") + " beans";
        } catch (ReflectiveOperationException | RuntimeException unreadable) {
            loader.state.cannotSee("a context of Spring");
            return STORES;
        }
    }

    /** Adds the project's beans, and the rows and sequences of each database. What Spring's caches hold counts too. */
    static void addState(Object context, ProjectLoader loader, Digest digest) throws Exception {
        Object factory = call(context, "getBeanFactory");
        Method singleton = factory.getClass().getMethod("getSingleton", String.class);
        Method isDefined = factory.getClass().getMethod("containsBeanDefinition", String.class);
        Class<?> caches = loader.find(CACHES);
        for (String name : (String[]) call(factory, "getSingletonNames")) {
            Object bean = singleton.invoke(factory, name);
            if (bean instanceof DataSource) {
                addRows((DataSource) bean, digest);
            } else if (caches != null && caches.isInstance(bean)) {
                for (Object cache : (Collection<?>) call(bean, "getCacheNames")) {
                    Object entries = call(caches.getMethod("getCache", String.class).invoke(bean, cache), "getNativeCache");
                    if (!(entries instanceof Map && ((Map<?, ?>) entries).isEmpty())) {
                        digest.add(entries);
                    }
                }
            } else if (isOtherRepository(bean, loader)) {
                loader.state.cannotSee("the store behind " + name);
            } else if (bean != null && bean.getClass().getName().startsWith("java.util.")) {
                // Those that have no definition are the server's and the JVM's own properties.
                digest.add((Boolean) isDefined.invoke(factory, name) ? bean : null);
            } else if (bean instanceof Proxy || bean != null && Effects.isOfTheProject(bean.getClass().getName())) {
                digest.add(behindItsProxy(bean, loader));
            }
        }
    }

    /** Spring implements the project's interfaces for it. Only those of Spring Data JPA lead to a database that we read. */
    private static boolean isOtherRepository(Object bean, ProjectLoader loader) {
        List<String> names = new ArrayList<>();
        for (Class<?> implemented : bean instanceof Proxy ? bean.getClass().getInterfaces() : new Class<?>[0]) {
            names.add(implemented.getName());
        }
        if (names.stream().noneMatch(Effects::isOfTheProject)) {
            return false;
        }
        try {
            String target = behindItsProxy(bean, loader).getClass().getName();
            return !target.startsWith("org.springframework.data.jpa.") && !Effects.isOfTheProject(target);
        } catch (Exception noTarget) {
            return true;
        }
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
                addResult(query, "SELECT * FROM " + table, digest);
            }
            // A rollback does not undo these. A database that does not show them so counts as changed by every test.
            addResult(query, "SELECT BASE_VALUE FROM INFORMATION_SCHEMA.SEQUENCES", digest);
            addResult(query, "SELECT IDENTITY_BASE FROM INFORMATION_SCHEMA.COLUMNS WHERE IS_IDENTITY = 'YES'", digest);
        }
    }

    private static void addResult(Statement query, String sql, Digest digest) throws Exception {
        try (ResultSet rows = query.executeQuery(sql)) {
            while (rows.next()) {
                for (int column = rows.getMetaData().getColumnCount(); column > 0; column--) {
                    digest.add(rows.getString(column));
                }
            }
        }
    }

    static Object call(Object target, String name) throws ReflectiveOperationException {
        return Shape.of(target.getClass()).method(name).invoke(target);
    }

    private static Object read(Class<?> owner, String name, Object target) throws ReflectiveOperationException {
        Field field = owner.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(target);
    }
}
