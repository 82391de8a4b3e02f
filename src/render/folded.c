#include "render/folded.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/line.h"

struct folded_line {
    char *path;
    size_t count;
};

/* The format has no escape for its separator. */
static void put_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(*name == ';' ? ':' : *name, out);
}

static void put_frame(FILE *out, const struct frame *frame)
{
    AUTO_FREE char *name = describe_function(frame);

    fputc(';', out);
    put_name(out, name);
}

static char *fold(const struct stack_count *seen)
{
    struct text text;

    put_name(text_begin(&text), *seen->process ? seen->process : "[unnamed]");
    for (size_t i = seen->stack ? seen->stack->count : 0; i-- > 0;)
        put_frame(text.out, &seen->stack->frames[i]);
    if (!seen->stack)
        fputs(";[no stack]", text.out);
    if (seen->doing != DOING_RUNS)
        fprintf(text.out, ";[%s]", doing_name(seen->doing));
    return text_end(&text);
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(((const struct folded_line *)a)->path, ((const struct folded_line *)b)->path);
}

void folded_print(FILE *out, const struct digest *digest)
{
    AUTO_VEC VEC(struct folded_line) lines = { 0 };

    VEC_EACH (seen, &digest->stack_counts)
        VEC_PUSH(&lines, (struct folded_line){ fold(*seen), (*seen)->count });
    VEC_SORT(&lines, compare_lines);

    /* Stacks that differ only in their offsets are one line. */
    VEC_EACH (line, &lines) {
        if (line + 1 < lines.items + lines.count && compare_lines(line, line + 1) == 0)
            line[1].count += line->count;
        else
            line_print(out, "%s %zu", line->path, line->count);
        free(line->path);
    }
}
