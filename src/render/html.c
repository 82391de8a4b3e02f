#include "render/html.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/overview.h"

/* A tree with more paths than this starts folded, but for its culprits. */
#define FEW_PATHS 12

/* The build turns each of these files into a string. */
static const char style[] =
#include "src/render/page.css.inc"
    ;
static const char script[] =
#include "src/render/page.js.inc"
    ;

static const char *class_of(enum confidence confidence)
{
    return confidence > CONFIDENCE_POSSIBLE ? "bad" : confidence ? "doubt" : "";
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

static void print_finding(FILE *out, const struct finding *finding)
{
    fprintf(out, "<h2><span class=\"%s\">", class_of(finding->confidence));
    line_markup(out, "", finding_kind_name(finding), "</span> <small>");
    if (finding->confidence)
        fprintf(out, "%s, ", confidence_names.items[finding->confidence]);
    fprintf(out, "fingerprint %016" PRIx64 "</small></h2>\n", finding->fingerprint);
    line_markup(out, "<p class=\"summary\">", finding->summary, "</p>\n");
    VEC_EACH (place, &finding->blame) {
        AUTO_FREE char *where = place_describe(place);

        line_markup(out, "<div class=\"frames\"><b>", where, "</b> ");
        line_markup(out, "", place->source, "</div>\n");
    }
    if (finding->advice)
        line_markup(out, "<p class=\"advice\"><b>Advice.</b> ", finding->advice, "</p>\n");
}

static void print_evidence(FILE *out, const struct finding *finding)
{
    fputs("<ul>", out);
    VEC_EACH (line, &finding->evidence)
        line_markup(out, "<li>", *line, "</li>\n");
    fputs("</ul>\n", out);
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

static void print_bug(FILE *out, const struct bug *bug)
{
    AUTO(fact_vec_clear) fact_vec facts = overview_facts(bug);

    fputs("<section>", out);
    print_finding(out, &bug->example);
    diagram_print(out, &bug->diagram);
    print_evidence(out, &bug->example);
    fputs("<dl>", out);
    VEC_EACH (fact, &facts) {
        line_markup(out, "<dt>", fact->name, "</dt>");
        line_markup(out, "<dd>", fact->value, "</dd>\n");
    }
    fputs("</dl>\n", out);
    if (bug->stack) {
        fputs("<div class=\"frames\"><details><summary>The first culprit's stack, innermost frame "
              "first</summary>\n",
              out);
        for (size_t i = 0; i < bug->stack->count; i++) {
            AUTO_FREE char *frame = describe_frame(&bug->stack->frames[i]);
            line_markup(out, "<div>", frame, "</div>\n");
        }
        fputs("</details></div>\n", out);
    }
    fputs("</section>\n", out);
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
    fputs("</div></section>\n", out);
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
    enum verdict verdict = digest_verdict(digest);
    AUTO_FREE char *headline = overview_headline(digest);
    AUTO_FREE char *title = alloc_format("%s: %s", verdict_names.items[verdict], headline);
    AUTO_FREE char *extent = overview_extent(digest);
    AUTO_FREE char *period = overview_period(digest->first, digest->last);

    html_print_head(out, title);
    fprintf(out, "<h1 class=\"%s\">",
            verdict >= VERDICT_HUNG      ? "bad"
            : verdict == VERDICT_SUSPECT ? "doubt"
                                         : "");
    line_markup(out, "", title, "</h1>\n");
    if (digest->command.count > 0 && !digest->many_runs) {
        AUTO_FREE char *command = describe_command(&digest->command);
        line_markup(out, "<p class=\"frames\">", command, "</p>\n");
    }
    line_markup(out, "<p class=\"soft\">", extent, "<br>");
    if (!digest->many_runs)
        print_devices(out, digest);
    line_markup(out, "", period, "</p>\n");
    VEC_EACH (mpi_job, &digest->mpi_jobs)
        print_mpi_job(out, *mpi_job);
    VEC_EACH (bug, &digest->bugs)
        print_bug(out, *bug);
    VEC_EACH (warning, &digest->warnings.names)
        line_markup(out, "<p class=\"doubt\">Warning: ", *warning, "</p>\n");
    print_stacks(out, digest);
    fprintf(out, "<script>\n%s</script></body></html>\n", script);
}
