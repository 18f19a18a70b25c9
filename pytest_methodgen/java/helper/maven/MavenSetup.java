package methodgen;

import java.util.List;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.project.MavenProject;
import org.eclipse.aether.RepositorySystem;
import org.eclipse.aether.artifact.DefaultArtifact;
import org.eclipse.aether.resolution.ArtifactRequest;
import org.eclipse.aether.resolution.ArtifactResolutionException;

/** Before a Maven build: drops the plugins that must not decide a verdict, and fetches what was asked for. */
public final class MavenSetup extends AbstractMavenLifecycleParticipant {
    private RepositorySystem repositories;

    @Override
    public void afterProjectsRead(MavenSession session) throws MavenExecutionException {
        BuildRequest request = new BuildRequest(session);
        request.report("event", "tool", "repository", session.getLocalRepository().getBasedir());
        String linters = request.get("linters");
        for (MavenProject project : session.getProjects()) {
            request.report("event", "module", "group", project.getGroupId(), "name", project.getArtifactId());
            project.getBuild().getPlugins().removeIf(plugin -> plugin.getArtifactId().matches(linters));
        }
        for (String coordinates : request.<List<String>>get("artifacts")) {
            ArtifactRequest artifact = new ArtifactRequest(
                    new DefaultArtifact(coordinates), session.getTopLevelProject().getRemoteProjectRepositories(), null);
            try {
                request.report("event", "artifact", "coordinates", coordinates, "path",
                        repositories.resolveArtifact(session.getRepositorySession(), artifact).getArtifact().getFile());
            } catch (ArtifactResolutionException e) {
                throw new MavenExecutionException(e.getMessage(), e);
            }
        }
    }

    /** A module can fail outside any step, as it does when a dependency is missing. */
    @Override
    public void afterSessionEnd(MavenSession session) {
        BuildRequest request = new BuildRequest(session);
        for (MavenProject project : session.getProjects()) {
            Object summary = session.getResult().getBuildSummary(project);
            if (summary instanceof org.apache.maven.execution.BuildFailure) {
                MavenSteps.reportFailure(request, project, ((org.apache.maven.execution.BuildFailure) summary).getCause());
            }
        }
    }
}
