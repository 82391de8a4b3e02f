#include "render/overview.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/listing.h"
#include "render/screen.h"
#include "render/text.h"

#define PLURAL(count) (count), (count) == 1 ? "" : "s"
#define FEW_REMARKS 4

const char *const overview_columns[COLUMNS] = {
    [COLUMN_JOB] = "Job",
    [COLUMN_NAME] = "Name",
    [COLUMN_USER] = "User",
    [COLUMN_HOST] = "Host",
    [COLUMN_SEEN] = "Seen (UTC)",
    [COLUMN_STATE] = "State",
    [COLUMN_DONE] = "What was done",
    [COLUMN_BUG] = "Bug",
};

/* "200 jobs, 1 bug; 3 suspect jobs; 1 job that recovered" */
static char *describe_fates(const struct digest *digest)
{
    AUTO(string_vec_clear) string_vec parts = { 0 };
    size_t jobs[FATES] = { 0 }, bugs = 0;

    VEC_EACH (job, &digest->roster.jobs)
        jobs[roster_fate(job)]++;
    VEC_EACH (bug, &digest->bugs)
        bugs += (*bug)->fates[FATE_FAILED] > 0;
    if (jobs[FATE_FAILED])
        VEC_PUSH(&parts, alloc_format("%zu job%s, %zu bug%s", PLURAL(jobs[FATE_FAILED]),
                                      PLURAL(MAX(bugs, 1))));
    if (jobs[FATE_SUSPECT])
        VEC_PUSH(&parts, alloc_format(parts.count ? "%zu suspect job%s" : "%zu job%s, only suspect",
                                      PLURAL(jobs[FATE_SUSPECT])));
    if (jobs[FATE_RECOVERED])
        VEC_PUSH(&parts, alloc_format("%zu job%s that recovered", PLURAL(jobs[FATE_RECOVERED])));
    return parts.count ? string_vec_join(&parts, "; ") : alloc_string("no finding");
}

char *overview_title(const struct digest *digest)
{
    AUTO_FREE char *fates = describe_fates(digest);
    enum verdict worst = VERDICT_WAITING;

    VEC_EACH (job, &digest->roster.jobs) {
        if (roster_fate(job) == FATE_FAILED)
            worst = MAX(worst, job->verdict);
    }
    while (digest->bugs.count == 0 && worst > VERDICT_UNKNOWN && !digest->verdicts[worst])
        worst--;
    if (digest->bugs.count > 0 && worst < VERDICT_HUNG)
        return TAKE(fates);
    return alloc_format("%s: %s", verdict_names.items[worst], fates);
}

char *overview_count(const struct bug *bug)
{
    size_t suspect = bug->fates[FATE_SUSPECT], recovered = bug->fates[FATE_RECOVERED];
    struct text text;

    if (suspect == bug->runs.names.count)
        return alloc_format("%zu suspect job%s", PLURAL(suspect));
    fprintf(text_begin(&text), "%zu job%s", PLURAL(bug->runs.names.count));
    if (suspect)
        fprintf(text.out, " (%zu suspect%s", suspect, recovered ? ", " : ")");
    if (recovered)
        fprintf(text.out, "%s%zu recovered)", suspect ? "" : " (", recovered);
    return text_end(&text);
}

char *overview_extent(const struct digest *digest)
{
    AUTO_FREE char *hosts = labels_fold(&digest->hosts, LABELS_AS_HOSTS);
    const char *separator = ": ";
    struct text text;

    fprintf(text_begin(&text), "%zu report%s from %s", PLURAL(digest->reports), hosts);
    for (size_t verdict = ARRAY_COUNT(digest->verdicts); verdict-- > 0;) {
        if (digest->verdicts[verdict] > 0) {
            fprintf(text.out, "%s%zu %s", separator, digest->verdicts[verdict],
                    verdict_names.items[verdict]);
            separator = ", ";
        }
    }
    if (digest->recoveries > 0)
        fprintf(text.out, "%s%zu recovered", separator, digest->recoveries);
    return text_end(&text);
}

char *overview_period(struct timespec first, struct timespec last)
{
    struct duration_text from = duration_format_date(first.tv_sec, DATE_FOR_PEOPLE);
    struct duration_text to = duration_format_date(last.tv_sec, DATE_FOR_PEOPLE);

    return first.tv_sec == last.tv_sec ? alloc_format("%s UTC", from.text)
                                       : alloc_format("%s to %s UTC", from.text, to.text);
}

char *overview_mpi_job_title(const struct mpi_job *mpi_job)
{
    AUTO_FREE char *hosts = labels_fold(&mpi_job->hosts, LABELS_AS_HOSTS);

    return alloc_format(
        "MPI job %s%sof %d ranks on %s; 'hangdog judge' gives one verdict, from snapshots",
        mpi_job->id ?: "", mpi_job->id ? " " : "", mpi_job->world_size, hosts);
}

fact_vec overview_facts(const struct bug *bug)
{
    fact_vec facts = { 0 };

    VEC_PUSH(&facts, (struct fact){ "count", overview_count(bug) });
    VEC_PUSH(&facts, (struct fact){ "seen", overview_period(bug->first, bug->last) });
    VEC_PUSH(&facts, (struct fact){ "hosts", labels_fold(&bug->hosts, LABELS_AS_HOSTS) });
    if (bug->jobs.names.count > 0)
        VEC_PUSH(&facts, (struct fact){ "jobs", labels_fold(&bug->jobs, LABELS_AS_JOBS) });
    if (bug->users.names.count > 0)
        VEC_PUSH(&facts, (struct fact){ "users", labels_fold(&bug->users, LABELS_AS_HOSTS) });
    if (bug->runs.names.count > 1)
        VEC_PUSH(&facts, (struct fact){ "example", alloc_string(bug->example_origin) });
    return facts;
}

void fact_vec_clear(fact_vec *facts)
{
    VEC_EACH (fact, facts)
        free(fact->value);
    VEC_FREE(facts);
}

line_vec overview_remarks(const struct finding *finding)
{
    line_vec remarks = { 0 };

    VEC_EACH (line, finding_context(finding)) {
        if (!text_starts_with(*line, DOUBT) &&
            (finding->context.count || remarks.count < FEW_REMARKS))
            VEC_PUSH(&remarks, *line);
    }
    if (finding_doubt(finding))
        VEC_PUSH(&remarks, finding_doubt(finding));
    return remarks;
}

static int compare_rows(const void *left, const void *right)
{
    const struct roster_job *a = ((const struct row *)left)->job;
    const struct roster_job *b = ((const struct row *)right)->job;

    return COMPARE(roster_fate(a), roster_fate(b)) ?: COMPARE(a->time.tv_sec, b->time.tv_sec) ?: COMPARE(a, b);
}

static char *describe_state(const struct roster_job *job)
{
    AUTO_FREE char *how = job->recovery.time ? describe_recovery(job->recovery) : NULL;

    return alloc_format("%s%s%s", roster_name_state(job), how ? ": it " : "", how ?: "");
}

struct table overview_jobs(const struct digest *digest)
{
    static const char *const deeds[] = {
        [ACTION_WARNED] = "owner warned", [ACTION_SIGNALLED] = "ended by a signal"
    };
    struct table table = { 0 };

    VEC_EACH (job, &digest->roster.jobs) {
        const char *deed = job->action < ARRAY_COUNT(deeds) ? deeds[job->action] : NULL;
        const struct row *row = VEC_PUSH(
            &table.rows,
            (struct row){ .job = job,
                          .cells = {
                              [COLUMN_JOB] = alloc_string_or_null(job->id),
                              [COLUMN_NAME] = alloc_string_or_null(job->name),
                              [COLUMN_USER] = alloc_string_or_null(job->user),
                              [COLUMN_HOST] = alloc_string(job->host),
                              [COLUMN_SEEN] = alloc_string(
                                  duration_format_date(job->time.tv_sec, DATE_FOR_PEOPLE).text),
                              [COLUMN_STATE] = describe_state(job),
                              [COLUMN_DONE] =
                                  alloc_string(deed
                                                   ?: job->action ? action_names.items[job->action]
                                                                  : "nothing"),
                              [COLUMN_BUG] = digest->bugs.count > 1
                                                 ? alloc_format("%016" PRIx64, job->fingerprint)
                                                 : NULL,
                          } });

        for (enum column column = 0; column < COLUMNS; column++)
            table.has[column] |= row->cells[column] != NULL;
    }
    VEC_SORT(&table.rows, compare_rows);
    return table;
}

void table_clear(struct table *table)
{
    VEC_EACH (row, &table->rows) {
        ARRAY_EACH (cell, row->cells)
            free(*cell);
    }
    VEC_FREE(&table->rows);
}

/* A run of frames with no fork in it stays at one depth, under one heading. */
// NOLINTNEXTLINE(misc-no-recursion): a tree is only as deep as the longest stack
static void print_tree(FILE *out, const struct tree *tree, int indent, const char *unit)
{
    AUTO_FREE char *heading = tree_name_weight(tree, unit);

    line_print(out, "%*s[%s]", indent, "", heading);
    for (;; tree = tree->branches.items[0]) {
        if (tree->label)
            line_print(out, "%*s%s", indent + 2, "", tree->label);
        if (tree->branches.count != 1)
            break;
    }
    VEC_EACH (branch, &tree->branches)
        print_tree(out, *branch, indent + 2, unit);
}

void overview_print_mpi_job(FILE *out, const struct mpi_job *mpi_job)
{
    AUTO_FREE char *title = overview_mpi_job_title(mpi_job);

    fputc('\n', out);
    line_wrap(out, "", "%s", title);
    print_tree(out, &mpi_job->tree, 2, "rank");
}

static void print_bug(FILE *out, const struct bug *bug, bool is_verbose)
{
    AUTO(fact_vec_clear) fact_vec facts = overview_facts(bug);

    fputc('\n', out);
    if (is_verbose)
        text_view_finding(out, &bug->example);
    else
        screen_print(out, "", &bug->example, &(struct snapshot){ 0 });
    VEC_EACH (fact, &facts) {
        AUTO_FREE char *lead = alloc_format("  %s:%*s", fact->name,
                                            (int)(strlen("example ") - strlen(fact->name)), "");
        line_wrap(out, lead, "%s", fact->value);
    }
    if (is_verbose && bug->stack)
        listing_stack(out, bug->stack);
    if (is_verbose)
        text_view_advice(out, &bug->example);
}

void overview_print(FILE *out, const struct digest *digest, bool is_verbose)
{
    AUTO_FREE char *headline = describe_fates(digest);
    AUTO_FREE char *extent = overview_extent(digest);
    AUTO_FREE char *period = overview_period(digest->first, digest->last);

    line_stress(out, TONE_STRONG, "%s", headline);
    line_wrap(out, "  ", "%s", extent);
    line_print(out, "  %s", period);
    VEC_EACH (mpi_job, &digest->mpi_jobs)
        overview_print_mpi_job(out, *mpi_job);
    VEC_EACH (bug, &digest->bugs)
        print_bug(out, *bug, is_verbose);
}

void overview_print_stacks(FILE *out, const struct digest *digest)
{
    AUTO(tree_clear) struct tree tree = digest_merge_stacks(digest);

    VEC_EACH (process, &tree.branches) {
        fputc('\n', out);
        print_tree(out, *process, 0, digest_unit(digest));
    }
}
