#include "render/html.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/overview.h"
#include "render/profile_page.h"
#include "render/profile_text.h"

/* A tree with more paths than this starts folded, but for its culprits. */
#define FEW_PATHS 12

/* The build turns each of these files into a string. */
static const char style[] =
#include "src/render/page.css.inc"
    ;
static const char script[] =
#include "src/render/page.js.inc"
    ;

static const char *const fate_classes[FATES] = {
    [FATE_FAILED] = "bad", [FATE_SUSPECT] = "doubt", [FATE_RECOVERED] = "good"
};

/* The worst of any of its jobs. */
static enum fate find_fate(const struct bug *bug)
{
    return bug->fates[FATE_FAILED]    ? FATE_FAILED
           : bug->fates[FATE_SUSPECT] ? FATE_SUSPECT
                                      : FATE_RECOVERED;
}

void html_print_head(FILE *out, const char *title)
{
    fputs(
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" "
        "content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n",
        out);
    line_markup(out, "<title>hangdog: ", title, "</title>\n");
    fprintf(out, "<style>\n%s</style></head><body>\n", style);
}

static void print_places(FILE *out, const struct finding *finding, size_t first, size_t end)
{
    for (size_t i = first; i < end && i < finding->blame.count; i++) {
        AUTO_FREE char *where = place_describe(&finding->blame.items[i]);

        line_markup(out, "<div class=\"frames\"><b>", where, "</b> ");
        line_markup(out, "", finding->blame.items[i].source, "</div>\n");
    }
}

static void print_finding(FILE *out, const struct bug *bug)
{
    const struct finding *finding = &bug->example;
    AUTO_VEC line_vec remarks = overview_remarks(finding);

    fprintf(out, "<h2><span class=\"%s\">", fate_classes[find_fate(bug)]);
    line_markup(out, "", finding_kind_name(finding), "</span> <small>");
    if (finding->confidence)
        fprintf(out, "%s, ", confidence_names.items[finding->confidence]);
    fprintf(out, "%sfingerprint %016" PRIx64 "</small></h2>\n",
            find_fate(bug) == FATE_RECOVERED ? "since recovered, " : "", finding->fingerprint);
    line_markup(out, "<p class=\"summary\">", finding->summary, "</p>\n");
    print_places(out, finding, 0, OVERVIEW_PLACES);
    VEC_EACH (input, &finding->inputs)
        line_markup(out, "<div class=\"frames input\">", *input, "</div>\n");
    fputs("<ul>", out);
    VEC_EACH (line, &remarks)
        line_markup(out, "<li>", *line, "</li>\n");
    fputs("</ul>\n", out);
    if (finding->advice)
        line_markup(out, "<p class=\"advice\"><b>Advice.</b> ", finding->advice, "</p>\n");
}

static void print_evidence(FILE *out, const struct bug *bug)
{
    fputs("<details class=\"evidence\"><summary>All the evidence</summary>\n", out);
    print_places(out, &bug->example, OVERVIEW_PLACES, SIZE_MAX);
    fputs("<ul>", out);
    VEC_EACH (line, &bug->example.evidence)
        line_markup(out, "<li>", *line, "</li>\n");
    fputs("</ul>\n", out);
    if (bug->stack) {
        fputs("<p class=\"soft\">The first culprit's stack, innermost frame first</p>\n", out);
        for (size_t i = 0; i < bug->stack->count; i++) {
            AUTO_FREE char *frame = describe_frame(&bug->stack->frames[i]);
            line_markup(out, "<div class=\"frames\">", frame, "</div>\n");
        }
    }
    fputs("</details>\n", out);
}

// NOLINTNEXTLINE(misc-no-recursion): a tree is only as deep as the longest stack
static void print_tree(FILE *out, const struct tree *tree, const char *unit, bool open_all)
{
    AUTO_FREE char *heading = tree_name_weight(tree, unit);

    fprintf(out, "<details%s><summary><b%s>", open_all || tree->blamed ? " open" : "",
            tree->blamed ? " class=\"bad\"" : "");
    line_markup(out, "", heading, "</b> ");
    line_markup(out, "", tree->label, "</summary>\n");
    while (tree->branches.count == 1) {
        tree = tree->branches.items[0];
        line_markup(out, tree->branches.count ? "<div>" : "<div class=\"leaf\">", tree->label,
                    "</div>\n");
    }
    VEC_EACH (branch, &tree->branches)
        print_tree(out, *branch, unit, open_all);
    fputs("</details>\n", out);
}

static void print_mpi_job(FILE *out, const struct mpi_job *mpi_job)
{
    AUTO_FREE char *title = overview_mpi_job_title(mpi_job);

    line_markup(out, "<section><p class=\"soft\">", title, "</p>\n");
    fputs("<div class=\"frames\">", out);
    print_tree(out, &mpi_job->tree, "rank", true);
    fputs("</div></section>\n", out);
}

static void print_bug(FILE *out, const struct bug *bug, bool has_facts)
{
    AUTO(fact_vec_clear) fact_vec facts = has_facts ? overview_facts(bug) : (fact_vec){ 0 };

    fprintf(out, "<section id=\"bug-%016" PRIx64 "\">", bug->example.fingerprint);
    print_finding(out, bug);
    diagram_print(out, &bug->diagram);
    fputs("<dl>", out);
    VEC_EACH (fact, &facts) {
        line_markup(out, "<dt>", fact->name, "</dt>");
        line_markup(out, "<dd>", fact->value, "</dd>\n");
    }
    fputs("</dl>\n", out);
    print_evidence(out, bug);
    fputs("</section>\n", out);
}

static void print_index(FILE *out, const struct digest *digest)
{
    static const char *const headings[FATES] = {
        [FATE_FAILED] = "Bugs",
        [FATE_SUSPECT] = "Suspects <small>may be no hangs</small>",
        [FATE_RECOVERED] = "Recovered",
    };

    fputs("<nav aria-label=\"Index\">", out);
    VEC_EACH (item, &digest->bugs) {
        const struct bug *bug = *item;
        enum fate fate = find_fate(bug);
        AUTO_FREE char *count = overview_count(bug);

        if (item == digest->bugs.items || find_fate(item[-1]) != fate)
            fprintf(out, "<h2>%s</h2>\n", headings[fate]);
        fprintf(out, "<p><a class=\"%s\" href=\"#bug-%016" PRIx64 "\">", fate_classes[fate],
                bug->example.fingerprint);
        line_markup(out, "", finding_kind_name(&bug->example), "</a>");
        line_markup(out, "<span>", count, "</span>");
        line_markup(out, "<span class=\"soft\">", bug->example.summary, "</span></p>\n");
    }
    fputs("<div><a href=\"#jobs\">Every job</a> <a href=\"#stacks\">All stacks</a></div></nav>\n",
          out);
}

static void print_row(FILE *out, const struct table *table, const struct row *row)
{
    fputs("<tr>", out);
    for (enum column column = 0; column < COLUMNS; column++) {
        if (!table->has[column])
            continue;
        fprintf(out, "<td class=\"%s\">",
                column == COLUMN_STATE  ? fate_classes[roster_fate(row->job)]
                : column == COLUMN_NAME ? "name"
                                        : "");
        if (column == COLUMN_BUG)
            fprintf(out, "<a href=\"#bug-%s\">%s</a>", row->cells[column],
                    finding_kind_names.items[row->job->kind]);
        else
            line_markup(out, "", row->cells[column], "");
        fputs("</td>", out);
    }
    fputs("</tr>\n", out);
}

static void print_jobs(FILE *out, const struct digest *digest)
{
    AUTO(table_clear) struct table table = overview_jobs(digest);

    if (table.rows.count == 0)
        return;
    fputs("<section id=\"jobs\"><table><tr>", out);
    for (enum column column = 0; column < COLUMNS; column++) {
        if (table.has[column])
            fprintf(out, "<th>%s</th>", overview_columns[column]);
    }
    fputs("</tr>\n", out);
    VEC_EACH (row, &table.rows)
        print_row(out, &table, row);
    fputs("</table></section>\n", out);
}

static void print_stacks(FILE *out, const struct digest *digest)
{
    AUTO(tree_clear) struct tree tree = digest_merge_stacks(digest);

    fputs("<section><h2>All stacks <small>merged, outermost frame first</small></h2>\n"
          "<input id=\"search\" type=\"search\" placeholder=\"Search frames and waits\" "
          "aria-label=\"Search frames and waits\" hidden><p id=\"matches\" class=\"soft\"></p>\n"
          "<div id=\"stacks\" class=\"frames\">\n",
          out);
    VEC_EACH (process, &tree.branches)
        print_tree(out, *process, digest_unit(digest), digest->stack_counts.count <= FEW_PATHS);
    fprintf(out, "</div></section>\n<script>\n%s</script>\n", script);
}

static void print_devices(FILE *out, const struct digest *digest)
{
    if (digest->gpus)
        fprintf(out, "Given %d GPU%s<br>", digest->gpus, digest->gpus == 1 ? "" : "s");
    VEC_EACH (line, &digest->devices)
        line_markup(out, "", *line, "<br>");
}

void html_print(FILE *out, const struct digest *digest)
{
    bool has_many = digest->roster.jobs.count > 1;
    bool is_profile = digest_has_only_profiles(digest);
    AUTO_FREE char *title = is_profile ? alloc_string("profile") : overview_title(digest);
    AUTO_FREE char *extent =
        is_profile ? profile_text_extent(&digest->profile) : overview_extent(digest);
    AUTO_FREE char *period = overview_period(digest->first, digest->last);

    html_print_head(out, title);
    fprintf(out, "<h1 class=\"%s\">",
            digest->bugs.count ? fate_classes[find_fate(*digest->bugs.items)] : "");
    line_markup(out, "", title, "</h1>\n");
    if (digest->command.count > 0 && !digest->many_runs) {
        AUTO_FREE char *command = describe_command(&digest->command);
        line_markup(out, "<p class=\"frames\">", command, "</p>\n");
    }
    line_markup(out, "<p class=\"soft\">", extent, "<br>");
    if (!digest->many_runs)
        print_devices(out, digest);
    line_markup(out, "", period, "</p>\n");
    if (has_many)
        print_index(out, digest);
    else
        print_jobs(out, digest);
    VEC_EACH (mpi_job, &digest->mpi_jobs)
        print_mpi_job(out, *mpi_job);
    VEC_EACH (bug, &digest->bugs)
        print_bug(out, *bug, has_many);
    if (has_many)
        print_jobs(out, digest);
    VEC_EACH (warning, &digest->warnings.names)
        line_markup(out, "<p class=\"doubt\">Warning: ", *warning, "</p>\n");
    if (digest->profiles || (digest->reports > 1 && !digest->many_runs))
        profile_page_print(out, &digest->profile);
    if (!is_profile)
        print_stacks(out, digest);
    fputs("</body></html>\n", out);
}
