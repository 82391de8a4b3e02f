#include "top/strip.h"

#include <limits.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/alloc.h"
#include "base/text.h"

#define CUT ".."

/* How many bytes of clean text fit. */
static size_t fit(const char *clean, int room, int *width)
{
    size_t size = 0;

    for (*width = 0; clean[size];) {
        wchar_t character = (unsigned char)clean[size];
        int length = character < 0x80 ? 1 : mbtowc(&character, clean + size, MB_CUR_MAX);
        int columns = character < 0x80 ? 1 : MAX(wcwidth(character), 0);

        if (length <= 0 || columns > room - *width)
            break;
        size += (size_t)length;
        *width += columns;
    }
    return size;
}

int strip_measure(const char *text)
{
    AUTO_FREE char *clean = text_clean(text, TEXT_FOR_TERMINAL);
    int width;

    fit(clean, INT_MAX, &width);
    return width;
}

struct strip *strip_new(strip_vec *strips)
{
    return VEC_PUSH(strips, (struct strip){ 0 });
}

void strip_add(struct strip *strip, enum ink ink, int room, const char *format, ...)
{
    AUTO_FREE char *text = ALLOC_FORMAT_OWN(format);
    char *clean = text_clean(text, TEXT_FOR_TERMINAL);
    int width, mark = MAX(MIN((int)strlen(CUT), room), 0);

    if (clean[fit(clean, room, &width)]) {
        int size = (int)fit(clean, room - mark, &width);

        alloc_replace(&clean, alloc_format("%.*s%.*s", size, clean, mark, CUT));
        width += mark;
    }
    VEC_PUSH(&strip->strokes, (struct stroke){ ink, clean });
    strip->width += width;
}

void strip_pad(struct strip *strip, int column)
{
    if (column > strip->width)
        strip_add(strip, INK_PLAIN, INT_MAX, "%*s", column - strip->width, "");
}

void strip_wrap(strip_vec *strips, enum ink ink, int indent, int width, size_t most,
                const char *text)
{
    AUTO_FREE char *clean = text_clean(text, TEXT_FOR_TERMINAL);
    int room = MAX(width - indent, 2), used;
    const char *rest = clean;

    do {
        struct strip *strip = strip_new(strips);
        size_t size = --most ? fit(rest, room, &used) : strlen(rest);
        const char *space = rest[size] ? memrchr(rest, ' ', size + 1) : NULL;

        if (space && (size_t)(space - rest) > size / 2)
            size = (size_t)(space - rest);
        strip_pad(strip, indent);
        strip_add(strip, ink, room, "%.*s", (int)size, rest);
        rest += size + (rest[size] == ' ');
    } while (*rest && most);
}

void strip_print(FILE *out, const struct strip *strip)
{
    struct text text;

    text_begin(&text);
    VEC_EACH (stroke, &strip->strokes)
        fputs(stroke->text, text.out);

    AUTO_FREE char *line = text_end(&text);
    int size = (int)strlen(line);
    while (size > 0 && line[size - 1] == ' ')
        size--;
    fprintf(out, "%.*s\n", size, line);
}

void strip_vec_clear(strip_vec *strips)
{
    VEC_EACH (strip, strips) {
        VEC_EACH (stroke, &strip->strokes)
            free(stroke->text);
        VEC_FREE(&strip->strokes);
    }
    VEC_FREE(strips);
}
