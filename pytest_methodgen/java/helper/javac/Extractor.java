package methodgen;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ExpressionStatementTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.ReturnTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ElementKind;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.NestingKind;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;
import javax.tools.JavaFileObject;
import javax.tools.ToolProvider;

/** Describes the classes and methods of source texts, one message per file. Offsets are UTF-16 units. */
public final class Extractor extends TreePathScanner<Void, List<Object>> {
    private final Trees trees;
    private final Signatures signatures;
    private final WrittenCode written;
    private final List<Object> classes = new ArrayList<>();

    private Extractor(JavacTask task, WrittenCode written) {
        this.written = written;
        trees = Trees.instance(task);
        signatures = new Signatures(task.getElements(), task.getTypes());
    }

    public static void main(String[] args) throws IOException {
        Channel.serve(args, Extractor::extract);
    }

    private static Map<String, Object> extract(Map<String, Object> request, Channel channel) throws IOException {
        List<JavaFileObject> files = new ArrayList<>();
        Json.<Map<String, String>>get(request, "sources").forEach((path, text) -> files.add(new SourceText(path, text)));
        JavacTask task = (JavacTask) ToolProvider.getSystemJavaCompiler()
                .getTask(new StringWriter(), null, diagnostic -> { }, Json.get(request, "options"), null, files);
        Iterable<? extends CompilationUnitTree> units = task.parse();
        WrittenCode written = new WrittenCode();
        written.scan(units, null);
        task.analyze();
        // Only now, because JDK 8 starts another compiler for each round of annotation processing.
        Extractor extractor = new Extractor(task, written);
        for (CompilationUnitTree unit : units) {
            extractor.classes.clear();
            extractor.scan(unit, null);
            channel.send(Json.object("path", Paths.get(unit.getSourceFile().toUri()), "classes", extractor.classes,
                    "imports", unit.getImports().stream().map(i -> i.getQualifiedIdentifier().toString()).collect(toList())));
        }
        return Json.object();
    }

    @Override
    public Void visitClass(ClassTree tree, List<Object> outerMethods) {
        if (!written.contains(tree) || !(element() instanceof TypeElement)) {
            return null;
        }
        TypeElement type = (TypeElement) element();
        List<Object> methods = new ArrayList<>();
        Tree parent = getCurrentPath().getParentPath().getLeaf();
        classes.add(Json.object(
                "name", signatures.name(type),
                "binary_name", signatures.binaryName(type),
                "start", start(parent instanceof NewClassTree ? parent : tree),
                "end", end(tree),
                "annotations", annotations(tree.getModifiers()),
                "supertypes", Stream.concat(Stream.of(type.getSuperclass()), type.getInterfaces().stream())
                        .filter(supertype -> supertype.getKind() != TypeKind.NONE).map(signatures::name).collect(toList()),
                "fields", ElementFilter.fieldsIn(type.getEnclosedElements()).stream()
                        .map(field -> Arrays.asList(field.getSimpleName(), signatures.name(field.asType()))).collect(toList()),
                "declarations", declarations(type),
                "methods", methods));
        return super.visitClass(tree, methods);
    }

    @Override
    public Void visitMethod(MethodTree tree, List<Object> methods) {
        if (!written.contains(tree) || tree.getBody() == null || !(element() instanceof ExecutableElement)) {
            return null;
        }
        ExecutableElement method = (ExecutableElement) element();
        BodyScanner body = new BodyScanner(trees, signatures, written);
        body.scan(new TreePath(getCurrentPath(), tree.getBody()), null);
        Map<String, Object> facts = describe(method, header(tree, method));
        facts.putAll(Json.object(
                "annotations", annotations(tree.getModifiers()),
                "start", start(tree),
                "body_start", start(tree.getBody()),
                "body_end", end(tree.getBody()),
                "statement_count", body.statements,
                "shape", shape(tree),
                "calls", body.calls.values(),
                "callees", body.callees.values(),
                "call_ends", body.calls.keySet(),
                "used_types", body.types));
        methods.add(facts);
        return super.visitMethod(tree, methods);
    }

    /** The members with no body in the source: abstract, native, or added by the compiler or a processor. */
    private List<Object> declarations(TypeElement type) {
        List<Object> found = new ArrayList<>();
        for (Element member : type.getEnclosedElements()) {
            if ((member.getKind() == ElementKind.METHOD || member.getKind() == ElementKind.CONSTRUCTOR)
                    && type.getNestingKind() != NestingKind.ANONYMOUS) {
                ExecutableElement method = (ExecutableElement) member;
                MethodTree tree = trees.getTree(method);
                boolean isWritten = written.contains(tree);
                if (!isWritten || tree.getBody() == null) {
                    Map<String, Object> facts = describe(method, isWritten ? header(tree, method) : null);
                    facts.put("start", start(isWritten ? tree : getCurrentPath().getLeaf()));
                    found.add(facts);
                }
            }
        }
        return found;
    }

    private Map<String, Object> describe(ExecutableElement method, String header) {
        List<TypeMirror> parameters = method.getParameters().stream().map(Element::asType).collect(toList());
        return Json.object(
                "name", method.getSimpleName(),
                "signature", header,
                "resolved_signature", signatures.of(method),
                "modifiers", method.getModifiers(),
                "javadoc", signatures.elements.getDocComment(method),
                "parameter_names", method.getParameters().stream().map(Element::getSimpleName).collect(toList()),
                "parameter_types", parameters.stream().map(signatures::name).collect(toList()),
                "erased_parameter_types", signatures.erasedParameters(method),
                "return_type", method.getKind() == ElementKind.METHOD ? signatures.name(method.getReturnType()) : null,
                "thrown_exceptions", method.getThrownTypes().stream().map(signatures::name).collect(toList()));
    }

    private static String header(MethodTree tree, ExecutableElement method) {
        List<String> parameters = new ArrayList<>();
        tree.getParameters().forEach(parameter -> parameters.add(parameter.getType() + " " + parameter.getName()));
        if (method.isVarArgs() && !parameters.isEmpty()) {
            int last = parameters.size() - 1;
            parameters.set(last, parameters.get(last).replaceFirst("\\[] (\\S+)$", "... $1"));
        }
        Object name = tree.getReturnType() == null
                ? method.getEnclosingElement().getSimpleName() : tree.getReturnType() + " " + tree.getName();
        return tree.getModifiers().getFlags().stream().map(flag -> flag + " ").collect(joining())
                + name + "(" + String.join(", ", parameters) + ")";
    }

    /** The kinds of a body's only statement and of its expression, and a call's argument count. Null if it has more. */
    private List<Object> shape(MethodTree method) {
        List<StatementTree> statements = method.getBody().getStatements().stream().filter(written::contains).collect(toList());
        if (statements.size() != 1) {
            return null;
        }
        StatementTree only = statements.get(0);
        Tree value = only instanceof ReturnTree ? ((ReturnTree) only).getExpression()
                : only instanceof ExpressionStatementTree ? ((ExpressionStatementTree) only).getExpression() : null;
        return Arrays.asList(only.getKind(), value == null ? "" : value.getKind(),
                value instanceof MethodInvocationTree ? ((MethodInvocationTree) value).getArguments().size() : -1);
    }

    private static List<String> annotations(ModifiersTree modifiers) {
        return modifiers.getAnnotations().stream()
                .map(annotation -> annotation.getAnnotationType().toString().replaceFirst(".*\\.", "")).collect(toList());
    }

    private Element element() {
        return trees.getElement(getCurrentPath());
    }

    private long start(Tree tree) {
        return trees.getSourcePositions().getStartPosition(getCurrentPath().getCompilationUnit(), tree);
    }

    private long end(Tree tree) {
        return trees.getSourcePositions().getEndPosition(getCurrentPath().getCompilationUnit(), tree);
    }
}
