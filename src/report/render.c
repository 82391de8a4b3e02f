#include "report/render.h"

#include "base/alloc.h"
#include "report/encode.h"
#include "report/plain.h"

const struct names format_names = NAMES([FORMAT_TEXT] = "text", [FORMAT_JSON] = "json");

static void print_json(FILE *out, const struct report *report)
{
    AUTO_FREE char *json = encode_report(report);
    fprintf(out, "%s\n", json);
}

typedef void view(FILE *out, const struct report *report);

static const struct views {
    view *report, *in_full, *stacks;
} formats[] = {
    [FORMAT_TEXT] = { plain_report, plain_in_full, plain_stacks },
    [FORMAT_JSON] = { print_json, print_json, print_json },
};

void render_report(FILE *out, const struct report *report, enum format format)
{
    formats[format].report(out, report);
}

void render_in_full(FILE *out, const struct report *report, enum format format)
{
    formats[format].in_full(out, report);
}

void render_stacks(FILE *out, const struct report *report, enum format format)
{
    formats[format].stacks(out, report);
}

void render_findings(FILE *out, const struct report *report)
{
    plain_findings(out, report);
}
