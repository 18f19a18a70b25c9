package methodgen;

import static java.util.stream.Collectors.toList;

import java.io.IOException;
import java.io.StringWriter;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Compiles source texts and has their classes compared, and writes nothing to disk. */
public final class Compiler {
    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();

    /** Opening jars and loading processors is most of a small compile, so both are kept for the same options. */
    private static final Map<List<String>, MemoryFiles> FILES = new HashMap<>();

    private static final Map<String, Function<Map<String, Object>, Map<String, Object>>> HELPERS = new HashMap<>();

    public static void main(String[] args) throws IOException {
        Channel.serve(args, (request, channel) -> request.containsKey("helper") ? help(request) : compile(request));
    }

    private static Map<String, Object> compile(Map<String, Object> request) {
        List<String> options = Json.get(request, "options");
        MemoryFiles files = FILES.computeIfAbsent(
                options, key -> new MemoryFiles(JAVAC.getStandardFileManager(null, Locale.ROOT, null)));
        if (options.stream().anyMatch(option -> option.startsWith("--patch-module"))) {
            FILES.remove(options); // A file manager takes this option only once.
        }
        List<JavaFileObject> sources = Json.<Map<String, String>>get(request, "sources").entrySet().stream()
                .map(source -> new SourceText(source.getKey(), source.getValue())).collect(toList());
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        files.reset(Json.get(request, "replaced"));
        boolean compiled = JAVAC.getTask(new StringWriter(), files, diagnostics, options, null, sources).call();
        List<Map<String, Object>> messages = diagnostics.getDiagnostics().stream()
                .filter(message -> message.getKind() != Diagnostic.Kind.NOTE)
                .map(message -> Json.object(
                        "is_error", message.getKind() == Diagnostic.Kind.ERROR,
                        "code", message.getCode(),
                        "path", MemoryFiles.pathOf(message.getSource()),
                        "line", message.getLineNumber(),
                        "text", message.getMessage(Locale.ROOT)))
                .collect(toList());
        return Json.object("classes", compiled ? files.classes() : null, "origins", files.origins, "messages", messages);
    }

    private static Map<String, Object> help(Map<String, Object> request) throws Exception {
        String helper = Json.get(request, "helper");
        if (!HELPERS.containsKey(helper)) {
            HELPERS.put(helper, Bytecode.helper(helper, Json.get(request, "bytecode_jars")));
        }
        return HELPERS.get(helper).apply(request);
    }
}
