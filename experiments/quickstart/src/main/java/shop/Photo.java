package shop;

/** The files of product photos. */
public final class Photo {
    private Photo() {}

    /** Returns the part of the file name after its last dot, or an empty text if it has no dot. */
    public static String extension(String fileName) {
        int dot = fileName.lastIndexOf('.');
        if (dot < 0) {
            return "";
        }
        return fileName.substring(dot + 1);
    }
}
