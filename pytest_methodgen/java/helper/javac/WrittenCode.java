package methodgen;

import com.sun.source.tree.BlockTree;
import com.sun.source.tree.CaseTree;
import com.sun.source.tree.ClassTree;
import com.sun.source.tree.DoWhileLoopTree;
import com.sun.source.tree.EnhancedForLoopTree;
import com.sun.source.tree.ForLoopTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.LabeledStatementTree;
import com.sun.source.tree.MemberReferenceTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.NewClassTree;
import com.sun.source.tree.StatementTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.WhileLoopTree;
import com.sun.source.util.TreeScanner;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** What the parser saw, noted before analysis and annotation processors add members and calls of their own. */
final class WrittenCode extends TreeScanner<Void, Void> {
    private final Set<Tree> nodes = Collections.newSetFromMap(new IdentityHashMap<>());
    private Tree parent;

    /** Whether this class, method, call or statement stands in the source. */
    boolean contains(Tree tree) {
        return nodes.contains(tree);
    }

    @Override
    public Void scan(Tree tree, Void unused) {
        if (tree instanceof ClassTree || tree instanceof MethodTree || isCall(tree) || isStatement(tree)) {
            nodes.add(tree);
        }
        Tree outer = parent;
        parent = tree;
        super.scan(tree, null);
        parent = outer;
        return null;
    }

    static boolean isCall(Tree tree) {
        return tree instanceof MethodInvocationTree || tree instanceof NewClassTree || tree instanceof MemberReferenceTree;
    }

    /** Parameters, resources and the parts of a loop's header are statement trees too, but no statements. */
    private boolean isStatement(Tree tree) {
        if (!(tree instanceof StatementTree) || tree instanceof BlockTree || tree.getKind() == Tree.Kind.EMPTY_STATEMENT) {
            return false;
        }
        return parent instanceof BlockTree || parent instanceof CaseTree || parent instanceof IfTree
                || parent instanceof WhileLoopTree || parent instanceof DoWhileLoopTree
                || parent instanceof LabeledStatementTree
                || parent instanceof ForLoopTree && ((ForLoopTree) parent).getStatement() == tree
                || parent instanceof EnhancedForLoopTree && ((EnhancedForLoopTree) parent).getStatement() == tree;
    }
}
