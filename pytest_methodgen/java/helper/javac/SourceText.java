package methodgen;

import java.nio.file.Paths;
import javax.tools.SimpleJavaFileObject;

/** A source file whose text Python has already decoded, so that both sides count the same characters. */
final class SourceText extends SimpleJavaFileObject {
    private final String text;

    SourceText(String path, String text) {
        super(Paths.get(path).toUri(), Kind.SOURCE);
        this.text = text;
    }

    @Override
    public CharSequence getCharContent(boolean ignoreEncodingErrors) {
        return text;
    }
}
