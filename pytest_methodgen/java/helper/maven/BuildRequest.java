package methodgen;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Map;
import org.apache.maven.execution.MavenSession;

/** The folder through which Python asks something of a build and hears back. */
final class BuildRequest {
    final Path folder;
    private final Map<String, Object> fields;

    BuildRequest(MavenSession session) {
        folder = Paths.get(session.getUserProperties().getProperty("methodgen.exchange"));
        try {
            fields = Json.read(new String(Files.readAllBytes(folder.resolve("request.json")), UTF_8));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    <T> T get(String key) {
        return Json.get(fields, key);
    }

    /** A coding agent's build loses its linters, and otherwise runs as the project has it. */
    boolean isPlain() {
        return fields.containsKey("plain");
    }

    void report(Object... pairs) {
        try {
            byte[] line = (Json.write(Json.object(pairs)) + "\n").getBytes(UTF_8);
            Files.write(folder.resolve("events.jsonl"), line, CREATE, APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
