#include "report/render.h"

#include "base/alloc.h"
#include "report/encode.h"
#include "report/plain.h"
#include "report/prometheus.h"

const struct names format_names =
    NAMES([FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_BRIEF] = "brief",
          [FORMAT_NAGIOS] = "nagios", [FORMAT_PROMETHEUS] = "prometheus");

static void print_json(FILE *out, const struct report *report)
{
    AUTO_FREE char *json = encode_report(report);
    fprintf(out, "%s\n", json);
}

typedef void view(FILE *out, const struct report *report);

static const struct views {
    view *report, *in_full, *stacks;
    void (*roll)(FILE *out, const struct roll *roll);
} formats[] = {
    [FORMAT_TEXT] = { plain_report, plain_in_full, plain_stacks, NULL },
    [FORMAT_JSON] = { print_json, print_json, print_json, NULL },
    [FORMAT_BRIEF] = { .roll = roll_print_brief },
    [FORMAT_NAGIOS] = { .roll = roll_print_nagios },
    [FORMAT_PROMETHEUS] = { .roll = prometheus_print },
};

void render_report(FILE *out, const struct report *report, enum format format)
{
    if (formats[format].report)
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

void render_roll(FILE *out, const struct roll *roll, enum format format)
{
    if (formats[format].roll)
        formats[format].roll(out, roll);
}
