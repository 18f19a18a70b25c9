package methodgen;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.stream.Stream;
import org.apache.maven.artifact.Artifact;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;
import org.apache.maven.lifecycle.LifecycleExecutionException;
import org.apache.maven.model.Resource;
import org.apache.maven.plugin.AbstractMojoExecutionException;
import org.apache.maven.project.MavenProject;

/** Reports each step of a Maven build, and hands its test steps to {@link SurefireStep}. */
public final class MavenSteps implements MojoExecutionListener {
    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) {
        Step step = new Step(event);
        BuildRequest request = new BuildRequest(event.getSession());
        if (request.isPlain()) {
            return;
        }
        request.report("event", "step", "module", step.module(), "plugin", step.plugin(), "goal", event.getExecution().getGoal());
        MavenProject project = event.getProject();
        request.report("event", "folders", "main", folders(project, project.getCompileSourceRoots(), project.getResources()),
                "test", folders(project, project.getTestCompileSourceRoots(), project.getTestResources()));
        if (step.plugin().equals("maven-surefire-plugin")) {
            new SurefireStep(event, request).steer();
        } else if (step.isCompile()) {
            System.out.println("[methodgen] compile");
        }
    }

    private static List<Object> folders(MavenProject project, List<String> roots, List<Resource> resources) {
        return Stream.concat(roots.stream(), resources.stream().map(Resource::getDirectory)).filter(name -> name != null)
                .map(name -> project.getBasedir().toPath().resolve(name).normalize()).map(Object::toString).collect(toList());
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
        Step step = new Step(event);
        if (step.isCompile() && !new BuildRequest(event.getSession()).isPlain()) {
            // javac's options appear in the debug log only, so this goes beside them.
            System.out.println("[methodgen] compiled " + Json.write(Json.object(
                    "module", step.module(),
                    "roots", step.get("compileSourceRoots"),
                    "target", event.getProject().getBuild().getDirectory(),
                    "goal", event.getExecution().getGoal(),
                    "execution", event.getExecution().getExecutionId(),
                    "compiler", step.get("compilerId"),
                    "compiler_jars", event.getExecution().getMojoDescriptor().getPluginDescriptor().getArtifacts()
                            .stream().map(Artifact::getFile).collect(toList()),
                    "settings", Json.object("-d", step.get("outputDirectory"), "-encoding", step.get("encoding"),
                            "--release", step.get("release"), "-source", step.get("source"), "-target", step.get("target")),
                    "class_path", step.get("compilePath") != null ? step.get("compilePath") : step.get("testPath"),
                    "parameters", step.get("parameters"),
                    "arguments", step.get("compilerArgs"))));
        }
    }

    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {
    }

    static void reportFailure(BuildRequest request, MavenProject project, Throwable failure) {
        String message = String.valueOf(failure.getMessage());
        if (failure instanceof LifecycleExecutionException && failure.getCause() instanceof AbstractMojoExecutionException) {
            String details = ((AbstractMojoExecutionException) failure.getCause()).getLongMessage();
            message += details == null ? "" : "\n" + details;
        }
        String step = message.contains(":maven-surefire-plugin:") ? "test"
                : message.contains(":maven-compiler-plugin:") ? "compile" : "other";
        request.report("event", "failure", "module", Step.module(project), "step", step, "message", message);
    }
}
