#include "render/waste_view.h"

#include <cJSON.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/html.h"
#include "render/line.h"
#include "render/waste_chart.h"

#define PAGE_ROWS 15 /* the rest are folded */

/* Enough that a drill of a few seconds shows. */
static int choose_decimals(const struct waste *waste)
{
    double hours = waste_core_hours(&waste->total);

    return hours >= 10 || hours <= 0 ? 1 : hours >= 1 ? 2 : 4;
}

/* A site without GPUs is shown no column for them. */
static bool has_gpus(const struct waste *waste)
{
    return waste->total.gpu_seconds > 0;
}

static char *describe_total(const struct waste *waste)
{
    AUTO_FREE char *gpus =
        alloc_format(" and %.*f GPU-hours", choose_decimals(waste), waste_gpu_hours(&waste->total));

    if (waste->total.jobs == 0)
        return alloc_format("no hung job is recorded%s", waste->entries ? " for that time" : "");
    return alloc_format("%zu hung job%s held %.*f core-hours%s", waste->total.jobs,
                        waste->total.jobs == 1 ? "" : "s", choose_decimals(waste),
                        waste_core_hours(&waste->total), has_gpus(waste) ? gpus : "");
}

static string_vec list_notes(const struct waste *waste)
{
    string_vec notes = { 0 };

    if (waste->total.jobs)
        VEC_PUSH(&notes, alloc_format("from %s to %s UTC",
                                      duration_format_date(waste->first, DATE_FOR_PEOPLE).text,
                                      duration_format_date(waste->last, DATE_FOR_PEOPLE).text));
    if (waste->unsized.jobs)
        VEC_PUSH(&notes, alloc_format("for %zu of them the cores are not known, and count as one",
                                      waste->unsized.jobs));
    if (waste->faults)
        VEC_PUSH(&notes, alloc_string("some of the input could not be read, and is not counted"));
    return notes;
}

static bool is_shown(const struct waste *waste, enum waste_key by, enum waste_key key)
{
    return waste->total.jobs && (by == WASTE_KEYS || by == key);
}

static void print_text(FILE *out, const struct waste *waste, enum waste_key by)
{
    AUTO_FREE char *total = describe_total(waste);
    AUTO(string_vec_clear) string_vec notes = list_notes(waste);

    line_stress(out, TONE_STRONG, "%s", total);
    VEC_EACH (note, &notes)
        line_print(out, "%s", *note);
    for (enum waste_key key = 0; key < WASTE_KEYS; key++) {
        if (!is_shown(waste, by, key))
            continue;
        fprintf(out, "\n%12s%s %7s  %s\n", "core-hours", has_gpus(waste) ? "   GPU-hours" : "",
                "jobs", waste_key_names.items[key]);
        VEC_EACH (row, &waste->tables[key].rows) {
            fprintf(out, "%12.*f", choose_decimals(waste), waste_core_hours(row));
            if (has_gpus(waste))
                fprintf(out, " %11.*f", choose_decimals(waste), waste_gpu_hours(row));
            line_print(out, " %7zu  %s%s%s", row->jobs, row->key, row->remark ? "  " : "",
                       row->remark ?: "");
        }
    }
}

static void print_json(FILE *out, const struct waste_table *table)
{
    cJSON *json = alloc_checked(cJSON_CreateObject());
    cJSON *rows = alloc_checked(cJSON_AddArrayToObject(json, "rows"));

    VEC_EACH (row, &table->rows) {
        cJSON *object = alloc_checked(cJSON_CreateObject());
        AUTO_FREE char *key = text_clean(row->key, TEXT_FOR_JSON);

        cJSON_AddItemToArray(rows, object);
        alloc_checked(cJSON_AddStringToObject(object, "key", key));
        alloc_checked(cJSON_AddNumberToObject(object, "jobs", (double)row->jobs));
        alloc_checked(cJSON_AddNumberToObject(object, "core_hours", waste_core_hours(row)));
        alloc_checked(cJSON_AddNumberToObject(object, "gpu_hours", waste_gpu_hours(row)));
    }

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(json));
    fprintf(out, "%s\n", text);
    cJSON_Delete(json);
}

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void print_cell(FILE *out, const char *bytes)
{
    AUTO_FREE char *text = text_clean(bytes, TEXT_FOR_TERMINAL);
    const char *quote = strpbrk(text, "\",; ") ? "\"" : "";

    fprintf(out, "%s%s", quote, text_matches(text + strspn(text, " "), "[-=+@]*") ? "'" : "");
    for (const char *at = text; *at; at++)
        fprintf(out, "%s%c", *at == '"' ? "\"" : "", *at);
    fputs(quote, out);
}

static void print_csv(FILE *out, const struct waste_table *table)
{
    fputs("key,jobs,core_hours,gpu_hours\n", out);
    VEC_EACH (row, &table->rows) {
        print_cell(out, row->key);
        fprintf(out, ",%zu,%.6f,%.6f\n", row->jobs, waste_core_hours(row), waste_gpu_hours(row));
    }
}

static void print_rows(FILE *out, const struct waste *waste, const struct waste_row *row,
                       size_t count)
{
    for (; count > 0; row++, count--) {
        line_markup(out, "<tr><td>", row->remark ?: row->key, "");
        if (row->remark)
            line_markup(out, " <small class=\"soft\">", row->key, "</small>");
        fprintf(out, "</td><td>%zu</td><td>%.*f</td>", row->jobs, choose_decimals(waste),
                waste_core_hours(row));
        if (has_gpus(waste))
            fprintf(out, "<td>%.*f</td>", choose_decimals(waste), waste_gpu_hours(row));
        fprintf(out, "<td><div class=\"share\" style=\"width: %.1f%%\"></div></td></tr>\n",
                100 * row->core_seconds / MAX(waste->total.core_seconds, 1));
    }
}

static void print_section(FILE *out, const struct waste *waste, enum waste_key key)
{
    const struct waste_table *table = &waste->tables[key];
    size_t shown = MIN(table->rows.count, PAGE_ROWS), rest = table->rows.count - shown;

    fprintf(out,
            "<section><table><tr><th><h2>By %s</h2></th><th>Jobs</th><th>Core-hours</th>"
            "%s<th>Share</th></tr>\n",
            waste_key_names.items[key], has_gpus(waste) ? "<th>GPU-hours</th>" : "");
    print_rows(out, waste, table->rows.items, shown);
    if (rest) {
        fprintf(out, "</table><details><summary>%zu more</summary><table>\n", rest);
        print_rows(out, waste, table->rows.items + shown, rest);
    }
    fprintf(out, "</table>%s</section>\n", rest ? "</details>" : "");
}

static void print_page(FILE *out, const struct waste *waste, enum waste_key by)
{
    AUTO_FREE char *total = describe_total(waste);
    AUTO(string_vec_clear) string_vec notes = list_notes(waste);

    html_print_head(out, total);
    line_markup(out, "<h1>", total, "</h1>\n<p class=\"soft\">");
    VEC_EACH (note, &notes)
        line_markup(out, "", *note, "<br>\n");
    fputs("</p>\n", out);
    if (waste->total.core_seconds > 0)
        waste_chart_print(out, waste);
    for (enum waste_key key = 0; key < WASTE_KEYS; key++) {
        if (is_shown(waste, by, key))
            print_section(out, waste, key);
    }
    fputs("</body></html>\n", out);
}

void waste_print(FILE *out, const struct waste *waste, enum waste_key by, enum format format)
{
    const struct waste_table *table = &waste->tables[by == WASTE_KEYS ? WASTE_BY_USER : by];

    if (format == FORMAT_JSON)
        print_json(out, table);
    else if (format == FORMAT_CSV)
        print_csv(out, table);
    else if (format == FORMAT_HTML)
        print_page(out, waste, by);
    else
        print_text(out, waste, by);
}
