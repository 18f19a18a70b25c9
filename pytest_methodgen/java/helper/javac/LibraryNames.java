package methodgen;

import static java.util.Collections.emptyList;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.io.StringWriter;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import javax.lang.model.element.Element;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.TypeElement;
import javax.lang.model.util.Elements;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileManager;
import javax.tools.JavaFileObject;
import javax.tools.StandardLocation;
import javax.tools.ToolProvider;

/** Lists the classes of the JDK and of a class path and, if asked, the names of the members that others can use. */
public final class LibraryNames {
    public static void main(String[] args) throws IOException {
        Channel.serve(args, LibraryNames::list);
    }

    private static Map<String, Object> list(Map<String, Object> request, Channel channel) throws IOException {
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        JavaFileManager files = javac.getStandardFileManager(null, null, null);
        JavacTask task = (JavacTask) javac.getTask(new StringWriter(), files, diagnostic -> { }, Json.get(request, "options"), null, null);
        Set<String> classes = new TreeSet<>();
        addClasses(files, StandardLocation.CLASS_PATH, "", classes);
        for (String name : Json.<List<String>>get(request, "jdk_packages")) {
            addClasses(files, StandardLocation.PLATFORM_CLASS_PATH, name, classes);
        }
        Set<String> members = new TreeSet<>();
        if (Json.<Boolean>get(request, "members")) {
            classes.forEach(name -> addMembers(task.getElements(), name, members));
        }
        return Json.object("classes", classes, "members", members);
    }

    private static void addClasses(JavaFileManager files, StandardLocation place, String inside, Set<String> classes) throws IOException {
        for (JavaFileObject file : files.list(place, inside, EnumSet.of(JavaFileObject.Kind.CLASS), true)) {
            String name = files.inferBinaryName(place, file);
            if (!name.matches(".*(\\$\\d|-).*")) {
                classes.add(name.replace('$', '.'));
            }
        }
    }

    private static void addMembers(Elements elements, String name, Set<String> members) {
        try {
            TypeElement type = elements.getTypeElement(name);
            List<? extends Element> enclosed = type == null ? emptyList() : type.getEnclosedElements();
            for (Element member : enclosed) {
                if (member.getModifiers().contains(Modifier.PUBLIC) || member.getModifiers().contains(Modifier.PROTECTED)) {
                    members.add(member.getSimpleName().toString());
                }
            }
        } catch (RuntimeException missingDependency) {
            // No code can use a class that javac cannot read.
        }
    }
}
