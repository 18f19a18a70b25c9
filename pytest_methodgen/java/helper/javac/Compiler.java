package methodgen;

import static java.util.Collections.singletonList;
import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Compiles one source text at a time, and writes nothing to disk. */
public final class Compiler {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

    /** Opening jars and loading processors is most of a small compile, so both are kept for the same options. */
    private static final Map<List<String>, MemoryFiles> FILES = new HashMap<>();

    private static final Map<String, BiFunction<Map<String, Object>, Map<String, byte[]>, Object>> REWRITERS = new HashMap<>();

    public static void main(String[] args) throws IOException {
        Channel.serve(args, Compiler::compile);
    }

    private static Map<String, Object> compile(Map<String, Object> request, Channel channel) throws Exception {
        List<String> options = Json.get(request, "options");
        MemoryFiles files = FILES.computeIfAbsent(
                options, key -> new MemoryFiles(JAVAC.getStandardFileManager(null, Locale.ROOT, null)));
        JavaFileObject source = new SourceText(Json.get(request, "path"), Json.get(request, "text"));
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        files.forget();
        boolean compiled = JAVAC.getTask(new StringWriter(), files, diagnostics, options, null, singletonList(source)).call();
        List<Map<String, Object>> messages = diagnostics.getDiagnostics().stream()
                .filter(message -> message.getKind() != Diagnostic.Kind.NOTE)
                .map(message -> Json.object(
                        "is_error", message.getKind() == Diagnostic.Kind.ERROR,
                        "code", message.getCode(),
                        "line", message.getLineNumber(),
                        "text", message.getMessage(Locale.ROOT)))
                .collect(toList());
        Map<String, byte[]> classes = compiled ? files.classes() : null;
        Map<String, Object> target = compiled ? Json.get(request, "target") : null;
        return Json.object("classes", classes, "messages", messages,
                "compared", target == null ? null : rewrite("Transplant", target, classes),
                "twin", target == null || !target.containsKey("parameters") ? null : rewrite("Twin", target, classes));
    }

    private static Object rewrite(String helper, Map<String, Object> target, Map<String, byte[]> classes) throws Exception {
        if (!REWRITERS.containsKey(helper)) {
            REWRITERS.put(helper, Bytecode.helper(helper, Json.get(target, "bytecode_jars")));
        }
        return REWRITERS.get(helper).apply(target, classes);
    }
}
