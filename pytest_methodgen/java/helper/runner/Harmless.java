package methodgen;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/** Looks up members of the JDK and of libraries in harmless.txt. */
final class Harmless {
    static final String UNLISTED = "unlisted:";
    /** A use of these says nothing of state, so it matters which class makes which. */
    private static final List<String> BY_CALLER = Arrays.asList("stack", "runner", "modules");
    private static final Map<Pattern, String> LINES = new LinkedHashMap<>();
    private static final Map<String, String> FOUND = new ConcurrentHashMap<>();

    static {
        try (Scanner list = new Scanner(Harmless.class.getResourceAsStream("/harmless.txt"), "UTF-8")) {
            while (list.hasNextLine()) {
                String[] words = list.nextLine().split(" +", 2);
                if (words.length == 2 && !words[0].startsWith("#")) {
                    LINES.put(Pattern.compile(words[1]), words[0]);
                }
            }
        }
    }

    private Harmless() {
    }

    /** Gives the locations that a use touches. Its kind is one of those that EffectHooks reports. */
    static List<String> locations(String caller, String kind, String member) {
        String text = kind.equals("static void") || kind.equals("put") ? kind + " " + member : member;
        List<String> locations = new ArrayList<>();
        for (String name : FOUND.computeIfAbsent(text, Harmless::lookUp).split(",")) {
            if (BY_CALLER.contains(name)) {
                locations.add(name + ":" + member + " in " + caller.split("\\$")[0]);
            } else if (!name.equals("none")) {
                locations.add(name.equals("unlisted") ? UNLISTED + member : name);
            }
        }
        return locations;
    }

    private static String lookUp(String text) {
        return LINES.entrySet().stream().filter(line -> line.getKey().matcher(text).matches())
                .map(Map.Entry::getValue).findFirst().orElse("unlisted");
    }
}
