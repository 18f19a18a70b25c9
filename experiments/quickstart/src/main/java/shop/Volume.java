package shop;

/** The loudness of the music in the shop. */
public final class Volume {
    private Volume() {}

    /** Returns the level, but no less than min and no more than max. */
    public static int clamp(int level, int min, int max) {
        int raised = Math.max(level, min);
        int lowered = Math.min(raised, max);
        return lowered;
    }
}
