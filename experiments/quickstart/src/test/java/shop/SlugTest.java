package shop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class SlugTest {
    @Test
    void joinsTheWordsWithHyphens() {
        assertEquals("green-tea-cups", Slug.of("Green Tea Cups"));
    }
}
