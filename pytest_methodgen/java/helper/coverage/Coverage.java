package methodgen;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jacoco.core.analysis.Analyzer;
import org.jacoco.core.analysis.CoverageBuilder;
import org.jacoco.core.analysis.ICounter;
import org.jacoco.core.analysis.ISourceFileCoverage;
import org.jacoco.core.data.ExecutionData;
import org.jacoco.core.data.ExecutionDataStore;
import org.jacoco.core.instr.Instrumenter;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

/** Instruments folders of classes before the tests, and turns JaCoCo's probes into lines after them. */
public final class Coverage {
    private static final Instrumenter JACOCO = new Instrumenter((id, name, count, code) -> {
        code.visitLdcInsn(id + " " + name);
        code.visitLdcInsn(count);
        code.visitMethodInsn(Opcodes.INVOKESTATIC, "methodgen/Probes", "lines", "(Ljava/lang/String;I)[Z", false);
        return 2;
    });

    public static void main(String[] args) throws IOException {
        Channel.serve(args, (request, channel) -> request.containsKey("copies") ? instrument(request) : lines(request));
    }

    private static Map<String, Object> instrument(Map<String, Object> request) throws IOException {
        List<Map<String, Object>> table = new ArrayList<>();
        for (Map.Entry<String, String> copy : Json.<Map<String, String>>get(request, "copies").entrySet()) {
            Path folder = Paths.get(copy.getKey());
            for (Path file : classesIn(folder)) {
                ClassWriter writer = new ClassWriter(0);
                new ClassReader(withLineProbes(file)).accept(new EntryProbes(writer, table, copy.getKey()), 0);
                Path target = Paths.get(copy.getValue()).resolve(folder.relativize(file));
                Files.createDirectories(target.getParent());
                Files.write(target, writer.toByteArray());
            }
        }
        return Json.object("probes", table);
    }

    private static byte[] withLineProbes(Path file) throws IOException {
        byte[] plain = Files.readAllBytes(file);
        try {
            return JACOCO.instrument(plain, file.toString());
        } catch (IOException methodTooLarge) {
            return plain;
        }
    }

    private static Map<String, Object> lines(Map<String, Object> request) throws IOException {
        ExecutionDataStore store = new ExecutionDataStore();
        Json.<Map<String, String>>get(request, "bits").forEach((key, bits) -> {
            boolean[] probes = new boolean[bits.length()];
            for (int i = 0; i < probes.length; i++) {
                probes[i] = bits.charAt(i) == '1';
            }
            store.put(new ExecutionData(Long.parseLong(key.split(" ")[0]), key.split(" ")[1], probes));
        });
        CoverageBuilder coverage = new CoverageBuilder();
        for (Path file : classesIn(Paths.get(Json.<String>get(request, "folder")))) {
            new Analyzer(store, coverage).analyzeAll(file.toFile());
        }
        Map<String, Object> files = new TreeMap<>();
        for (ISourceFileCoverage file : coverage.getSourceFiles()) {
            Map<Integer, Boolean> lines = new TreeMap<>();
            for (int line = file.getFirstLine(); line <= file.getLastLine(); line++) {
                ICounter instructions = file.getLine(line).getInstructionCounter();
                if (instructions.getTotalCount() > 0) {
                    lines.put(line, instructions.getCoveredCount() > 0);
                }
            }
            files.put(file.getPackageName() + "/" + file.getName(), lines);
        }
        return Json.object("files", files);
    }

    /** Without the versioned classes of a multi-release jar, which the JVM does not read from a folder. */
    private static List<Path> classesIn(Path folder) throws IOException {
        try (Stream<Path> files = Files.walk(folder)) {
            return files.filter(file -> file.toString().endsWith(".class") && !file.startsWith(folder.resolve("META-INF")))
                    .sorted().collect(Collectors.toList());
        }
    }
}
