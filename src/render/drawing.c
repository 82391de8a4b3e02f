/* The boxes form one column and the arrows bow out beside it, so that no line can cross a word. */
#include "render/drawing.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "render/markup.h"

enum {
    BOX_WIDTH = 420,
    BOX_HEIGHT = 48,
    PITCH = 66,
    MARGIN = 120,
};

static int top_of(size_t party)
{
    return (int)party * PITCH + 2;
}

static void print_box(FILE *out, const struct diagram_box *party, size_t place)
{
    AUTO_FREE char *name = party->alike > 1
                               ? alloc_format("%s, and %zu like it", party->name, party->alike - 1)
                               : alloc_string(party->name);

    fprintf(out, "<g class=\"party%s\" transform=\"translate(%d %d)\">",
            party->blamed ? " blamed" : "", MARGIN, top_of(place));
    markup_text(out, "<title>", name, "</title>");
    fprintf(out, "<rect width=\"%d\" height=\"%d\" rx=\"8\"/><svg width=\"%d\" height=\"%d\">",
            BOX_WIDTH, BOX_HEIGHT, BOX_WIDTH - 8, BOX_HEIGHT);
    markup_text(out, "<text x=\"14\" y=\"20\" class=\"name\">", name, "</text>");
    markup_text(out, "<text x=\"14\" y=\"38\">", party->activity, "</text></svg></g>\n");
}

/* Arrows down leave on the right, and arrows up, or to the box itself, on the left. */
static void print_arrow(FILE *out, size_t from, size_t to, const char *style)
{
    int side = to > from ? 1 : -1;
    int x = to > from ? MARGIN + BOX_WIDTH : MARGIN;
    int bow = side * MIN(MARGIN + 20, 30 + 18 * abs((int)to - (int)from));
    int start = top_of(from) + BOX_HEIGHT / 2 + 10 * side,
        end = top_of(to) + BOX_HEIGHT / 2 - 10 * side;

    fprintf(out, "<g class=\"arrow %s\"><path d=\"M%d %dC%d %d %d %d %d %d\"/>", style, x, start,
            x + bow, start, x + bow, end, x + 10 * side, end);
    fprintf(out, "<polygon points=\"%d,%d %d,%d %d,%d\"/></g>\n", x + side, end, x + 12 * side,
            end - 5, x + 12 * side, end + 5);
}

/* Returns whether any is part of a cycle. */
static bool print_arrows(FILE *out, const struct wait_diagram *diagram, size_t from)
{
    const struct diagram_box *party = &diagram->parties.items[from];

    for (size_t to = 0; to < diagram->parties.count; to++) {
        if (party->holders >> to & 1)
            print_arrow(out, from, to, party->cycle >> to & 1 ? "cycle" : "held");
        else if (party->sharers >> to & 1)
            print_arrow(out, from, to, "shared");
    }
    return party->cycle != 0;
}

void drawing_print(FILE *out, const struct wait_diagram *diagram)
{
    int width = BOX_WIDTH + 2 * MARGIN,
        height = top_of(diagram->parties.count) - (PITCH - BOX_HEIGHT) + 2;
    bool has_cycle = false, has_holders = false, has_sharers = false;

    if (diagram->parties.count == 0)
        return;
    fprintf(out,
            "<figure><svg role=\"img\" aria-label=\"Who waits for whom\" width=\"%d\" viewBox=\"0 "
            "0 %d %d\">\n",
            width, width, height);
    for (size_t i = 0; i < diagram->parties.count; i++) {
        print_box(out, &diagram->parties.items[i], i);
        has_cycle |= print_arrows(out, diagram, i);
        has_holders |= diagram->parties.items[i].holders != 0;
        has_sharers |= diagram->parties.items[i].sharers != 0;
    }
    fprintf(out, "</svg><figcaption>Culprits are outlined.%s%s%s",
            has_holders ? " An arrow points to whoever can end the wait." : "",
            has_sharers ? " A dashed arrow is a wait with no known owner." : "",
            has_cycle ? " <b class=\"bad\">The thick red arrows form a cycle.</b>" : "");
    if (diagram->left_out > 0)
        fprintf(out, " %zu more threads are not drawn.", diagram->left_out);
    fputs("</figcaption></figure>\n", out);
}
