package methodgen;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import javax.lang.model.element.Element;
import javax.lang.model.element.TypeElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;

/** The calls, types and statements of one method body. */
final class BodyScanner extends TreePathScanner<Void, Void> {
    /** Signatures by where the callee's name ends. */
    final Map<Long, String> calls = new TreeMap<>();
    final Map<Long, String> callees = new TreeMap<>();
    final Set<String> types = new LinkedHashSet<>();
    int statements;

    private final Trees trees;
    private final Signatures signatures;
    private final WrittenCode written;

    BodyScanner(Trees trees, Signatures signatures, WrittenCode written) {
        this.trees = trees;
        this.signatures = signatures;
        this.written = written;
    }

    @Override
    public Void scan(Tree tree, Void unused) {
        if (tree instanceof StatementTree && !(tree instanceof ClassTree) && written.contains(tree)) {
            statements++;
        }
        return super.scan(tree, null);
    }

    @Override
    public Void visitMethodInvocation(MethodInvocationTree call, Void unused) {
        ExpressionTree callee = call.getMethodSelect();
        Object name = callee instanceof MemberSelectTree ? ((MemberSelectTree) callee).getIdentifier() : callee;
        note(callee, signatures.of(element()), name);
        return super.visitMethodInvocation(call, null);
    }

    @Override
    public Void visitNewClass(NewClassTree call, Void unused) {
        note(call.getIdentifier(), signatures.of(element()), "<init>(" + call.getIdentifier() + ")");
        return super.visitNewClass(call, null);
    }

    @Override
    public Void visitMemberReference(MemberReferenceTree call, Void unused) {
        TypeMirror owner = trees.getTypeMirror(new TreePath(getCurrentPath(), call.getQualifierExpression()));
        if (call.getMode() == MemberReferenceTree.ReferenceMode.NEW && owner != null && owner.getKind() == TypeKind.ARRAY) {
            note(call, signatures.name(owner) + "::<init>(int) -> " + signatures.name(owner), null);
        } else {
            note(call, signatures.of(element()), call.getName());
        }
        return super.visitMemberReference(call, null);
    }

    @Override
    public Void visitIdentifier(IdentifierTree name, Void unused) {
        noteType(name);
        return null;
    }

    @Override
    public Void visitMemberSelect(MemberSelectTree name, Void unused) {
        super.visitMemberSelect(name, null);
        noteType(name);
        return null;
    }

    private void noteType(Tree name) {
        Element named = end(name) >= 0 ? element() : null;
        if (named instanceof TypeElement && named.asType().getKind() == TypeKind.DECLARED) {
            types.add(signatures.name((TypeElement) named));
        }
    }

    private void note(Tree name, String signature, Object asWritten) {
        if (written.contains(getCurrentPath().getLeaf()) && end(name) >= 0) {
            calls.put(end(name), signature != null ? signature : "UNRESOLVED<" + asWritten + ">");
            callees.put(end(name), signatures.id(signature, element()));
        }
    }

    private Element element() {
        return trees.getElement(getCurrentPath());
    }

    private long end(Tree tree) {
        return trees.getSourcePositions().getEndPosition(getCurrentPath().getCompilationUnit(), tree);
    }
}
