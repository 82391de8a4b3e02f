#include "render/render.h"

#include "base/alloc.h"
#include "format/encode.h"
#include "format/snapshot.h"
#include "render/folded.h"
#include "render/html.h"
#include "render/prometheus.h"
#include "render/text.h"

const struct names format_names =
    NAMES([FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_SNAPSHOT] = "snapshot",
          [FORMAT_BRIEF] = "brief", [FORMAT_NAGIOS] = "nagios", [FORMAT_PROMETHEUS] = "prometheus",
          [FORMAT_FOLDED] = "folded", [FORMAT_HTML] = "html");

static void print_json(FILE *out, const struct report *report)
{
    AUTO_FREE char *json = encode_report(report);
    fprintf(out, "%s\n", json);
}

static void print_snapshot(FILE *out, const struct report *report)
{
    AUTO_FREE char *json = snapshot_encode(&report->snapshot);
    fprintf(out, "%s\n", json);
}

void render_digest(FILE *out, const struct digest *digest, enum format format)
{
    (format == FORMAT_HTML ? html_print : folded_print)(out, digest);
}

typedef void view(FILE *out, const struct report *report);

static const struct views {
    view *report, *in_full, *stacks;
    void (*summary)(FILE *out, const struct status_summary *summary);
} formats[] = {
    [FORMAT_TEXT] = { text_view_report, text_view_in_full, text_view_stacks, NULL },
    [FORMAT_JSON] = { print_json, print_json, print_json, NULL },
    [FORMAT_SNAPSHOT] = { .report = print_snapshot },
    [FORMAT_BRIEF] = { .summary = status_print_brief },
    [FORMAT_NAGIOS] = { .summary = status_print_nagios },
    [FORMAT_PROMETHEUS] = { .summary = prometheus_print },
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
    text_view_findings(out, report);
}

enum status_code render_status(FILE *out, struct status_summary *summary, enum format format)
{
    enum status_code status = status_code(summary);

    if (formats[format].summary)
        formats[format].summary(out, summary);
    VEC_FREE(&summary->reports);
    return status;
}
