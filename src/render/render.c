#include "render/render.h"

#include "base/alloc.h"
#include "format/encode.h"
#include "format/snapshot.h"
#include "judge/explain.h"
#include "render/folded.h"
#include "render/html.h"
#include "render/line.h"
#include "render/markdown.h"
#include "render/speedscope.h"

const struct names format_names =
    NAMES([FORMAT_TEXT] = "text", [FORMAT_JSON] = "json", [FORMAT_SNAPSHOT] = "snapshot",
          [FORMAT_BRIEF] = "brief", [FORMAT_NAGIOS] = "nagios", [FORMAT_PROMETHEUS] = "prometheus",
          [FORMAT_FOLDED] = "folded", [FORMAT_HTML] = "html", [FORMAT_CSV] = "csv",
          [FORMAT_MARKDOWN] = "markdown", [FORMAT_SPEEDSCOPE] = "speedscope");

static bool (*ask_of_output)(void);

void render_init(bool (*is_for_others)(void))
{
    ask_of_output = is_for_others;
}

bool render_is_for_others(void)
{
    return ask_of_output && ask_of_output();
}

void render_digest(FILE *out, const struct digest *digest, enum format format)
{
    static void (*const printers[])(FILE * out, const struct digest *digest) = {
        [FORMAT_FOLDED] = folded_print,
        [FORMAT_HTML] = html_print,
        [FORMAT_MARKDOWN] = markdown_print,
        [FORMAT_SPEEDSCOPE] = speedscope_print,
    };

    printers[format](out, digest);
}

/* Only a snapshot has the lines of frames too. */
static bool may_quote_private_line(const struct report *report, enum format format)
{
    VEC_EACH (finding, &report->judgement.findings) {
        VEC_EACH (place, &finding->blame) {
            if (place->is_private)
                return true;
        }
    }
    return format == FORMAT_SNAPSHOT;
}

void render_view(FILE *out, const struct report *report, enum format format, text_view *as_text)
{
    struct report shown = *report;

    shown.snapshot.is_for_others |=
        out == stdout && may_quote_private_line(report, format) && render_is_for_others();
    if (format == FORMAT_TEXT) {
        as_text(out, &shown);
    } else if (format == FORMAT_JSON || format == FORMAT_SNAPSHOT) {
        AUTO_FREE char *json =
            format == FORMAT_JSON ? encode_report(&shown) : snapshot_encode(&shown.snapshot);
        fprintf(out, "%s\n", json);
    }
}

void render_report(FILE *out, const struct report *report, enum format format)
{
    render_view(out, report, format, text_view_report);
}

void render_explanation(const struct report *report, enum format format)
{
    FILE *out = format == FORMAT_TEXT ? stdout : stderr;
    AUTO(string_vec_clear) string_vec lines = explain_report(report);

    fputc('\n', out);
    VEC_EACH (line, &lines)
        line_print(out, "%s", *line);
}
