/*
 * A tracker finds mentions, addresses and issue numbers in the text after it has read the Markdown,
 * so a backslash does not hide them. Only code is left alone. So each word that is more than
 * letters and digits is set as code.
 */
#include "render/markdown.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/line.h"
#include "render/listing.h"
#include "render/overview.h"
#include "render/profile_text.h"

#define MOST_ROWS 100 /* a tracker takes some 65,000 characters */
#define SHORTEST_COMMIT 7

static void put_fence(FILE *out, const char *text, size_t length, size_t least)
{
    for (size_t i = 0, run = 0; i < length; i++) {
        run = text[i] == '`' ? run + 1 : 0;
        least = MAX(least, run + 1);
    }
    while (least-- > 0)
        fputc('`', out);
}

static void put_span(FILE *out, const char *text, size_t length)
{
    const char *margin = memchr(text, '`', length) ? " " : "";

    put_fence(out, text, length, 1);
    fprintf(out, "%s%.*s%s", margin, (int)length, text, margin);
    put_fence(out, text, length, 1);
}

static void put_code(FILE *out, const char *bytes)
{
    AUTO_FREE char *text = text_clean(bytes, TEXT_FOR_TERMINAL);

    if (*text)
        put_span(out, text, strlen(text));
}

/* "worker's", "re-run" and "2.5" are. "GH-12" and "5dbc35a" would be links. */
static bool is_plain(const char *word, size_t length)
{
    if (strspn(word, "0123456789.") >= length && length < SHORTEST_COMMIT)
        return true;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)word[i];

        if (!isalnum(byte) && byte < 0x80 && byte != '\'' &&
            !(byte == '-' && i + 1 < length && isalpha((unsigned char)word[i + 1])))
            return false;
    }
    return length < SHORTEST_COMMIT || strspn(word, "0123456789abcdef") < length;
}

static void put_word(FILE *out, const char *word)
{
    size_t start = strspn(word, "(\""), end = strlen(word);
    const char *closers = strchr(word + start, '(') ? "\",.:;?" : ")\",.:;?";

    while (end > start && strchr(closers, word[end - 1]))
        end--;
    fprintf(out, "%.*s", (int)start, word);
    if (is_plain(word + start, end - start))
        fprintf(out, "%.*s", (int)(end - start), word + start);
    else
        put_span(out, word + start, end - start);

    /* "1." and "1)" would begin a list. */
    bool is_number = start == 0 && end > 0 && strspn(word, "0123456789") == end;
    fprintf(out, "%s%s", is_number && word[end] && strchr(".)", word[end]) ? "\\" : "", word + end);
}

static void put_prose(FILE *out, const char *lead, const char *bytes, const char *tail)
{
    AUTO_FREE char *text = text_clean(bytes ?: "", TEXT_FOR_TERMINAL);
    char *rest;

    fputs(lead, out);
    for (const char *word = strtok_r(text, " ", &rest); word;) {
        put_word(out, word);
        if ((word = strtok_r(NULL, " ", &rest)))
            fputc(' ', out);
    }
    fputs(tail, out);
}

/* A bar ends a cell even in code. Readers differ on one after a backslash, so that is spelt out. */
static void put_cell(FILE *out, const char *bytes, bool is_code)
{
    struct text text;

    if (is_code)
        put_code(text_begin(&text), bytes ?: "");
    else
        put_prose(text_begin(&text), "", bytes, "");

    AUTO_FREE char *cell = text_end(&text);
    fputc(' ', out);
    for (const char *at = cell; *at; at++) {
        if (*at == '|')
            fputs(at > cell && at[-1] == '\\' ? "\\x7c" : "\\|", out);
        else
            fputc(*at, out);
    }
    fputs(" |", out);
}

/* The lines must be clean. */
static void put_block(FILE *out, const char *lines)
{
    put_fence(out, lines, strlen(lines), 3);
    fprintf(out, "text\n%s", lines + (*lines == '\n'));
    put_fence(out, lines, strlen(lines), 3);
    fputc('\n', out);
}

/* Ends the text, and prints it folded away. */
static void put_folded(FILE *out, const char *title, struct text *text)
{
    AUTO_FREE char *lines = text_end(text);

    if (!*lines)
        return;
    fprintf(out, "\n<details><summary>%s</summary>\n\n", title);
    put_block(out, lines);
    fputs("\n</details>\n", out);
}

static void print_evidence(FILE *out, const struct bug *bug)
{
    struct text text;

    text_begin(&text);
    VEC_EACH (line, &bug->example.evidence)
        line_wrap(text.out, "- ", "%s", *line);
    if (bug->stack) {
        fputs("\nThe first culprit's stack, innermost frame first:\n", text.out);
        listing_stack(text.out, bug->stack);
    }
    put_folded(out, "Evidence", &text);
}

static void print_bug(FILE *out, const struct bug *bug, bool has_facts)
{
    const struct finding *finding = &bug->example;
    AUTO(fact_vec_clear) fact_vec facts = has_facts ? overview_facts(bug) : (fact_vec){ 0 };
    AUTO_VEC line_vec remarks = overview_remarks(finding);

    put_prose(out, "\n### ", finding_kind_name(finding), "");
    if (finding->confidence)
        fprintf(out, " (%s)", confidence_names.items[finding->confidence]);
    fprintf(out, ", fingerprint `%016" PRIx64 "`\n", finding->fingerprint);
    put_prose(out, "\n", finding->summary, "\n\n");
    for (size_t i = 0; i < MIN(finding->blame.count, OVERVIEW_PLACES); i++) {
        AUTO_FREE char *where = place_describe(&finding->blame.items[i]);

        put_prose(out, "- ", where, finding->blame.items[i].source ? ": " : "");
        put_code(out, finding->blame.items[i].source ?: "");
        fputc('\n', out);
    }
    VEC_EACH (input, &finding->inputs)
        put_prose(out, "- ", *input, "\n");
    VEC_EACH (line, &remarks)
        put_prose(out, "- ", *line, "\n");
    if (finding->advice)
        put_prose(out, "\n**Advice.** ", finding->advice, "\n");
    VEC_EACH (fact, &facts) {
        fprintf(out, "%s- **%s:** ", fact == facts.items ? "\n" : "", fact->name);
        put_prose(out, "", fact->value, "\n");
    }
    print_evidence(out, bug);
}

static void print_jobs(FILE *out, const struct digest *digest)
{
    AUTO(table_clear) struct table table = overview_jobs(digest);

    if (table.rows.count == 0)
        return;
    fputs("\n|", out);
    for (enum column column = 0; column < COLUMNS; column++) {
        if (table.has[column])
            put_cell(out, overview_columns[column], false);
    }
    fputs("\n|", out);
    for (enum column column = 0; column < COLUMNS; column++)
        fputs(table.has[column] ? "---|" : "", out);
    for (size_t i = 0; i < MIN(table.rows.count, MOST_ROWS); i++) {
        fputs("\n|", out);
        for (enum column column = 0; column < COLUMNS; column++) {
            if (table.has[column])
                put_cell(out, table.rows.items[i].cells[column],
                         column != COLUMN_STATE && column != COLUMN_DONE);
        }
    }
    fputc('\n', out);
    if (table.rows.count > MOST_ROWS)
        fprintf(out, "\nAnd %zu more jobs.\n", table.rows.count - MOST_ROWS);
}

static void print_profile(FILE *out, const struct digest *digest)
{
    struct text text;

    fputs("## hangdog: profile\n\n", out);
    profile_text_print(text_begin(&text), digest, false);

    AUTO_FREE char *lines = text_end(&text);
    put_block(out, lines);
}

static void print_findings(FILE *out, const struct digest *digest)
{
    AUTO_FREE char *title = overview_title(digest);
    AUTO_FREE char *extent = overview_extent(digest);
    AUTO_FREE char *period = overview_period(digest->first, digest->last);
    bool has_many = digest->roster.jobs.count > 1;
    struct text text;

    put_prose(out, "## hangdog: ", title, "\n");
    if (digest->reports > 1 || digest->bugs.count == 0) {
        put_prose(out, "\n", extent, "");
        fprintf(out, ". %s.\n", period);
    }
    if (!has_many)
        print_jobs(out, digest);
    VEC_EACH (bug, &digest->bugs)
        print_bug(out, *bug, has_many);
    if (has_many) {
        fputs("\n### Jobs\n", out);
        print_jobs(out, digest);
    }
    VEC_EACH (warning, &digest->warnings.names)
        put_prose(out, "\n**Warning.** ", *warning, "\n");

    text_begin(&text);
    VEC_EACH (mpi_job, &digest->mpi_jobs)
        overview_print_mpi_job(text.out, *mpi_job);
    put_folded(out, "The ranks' stacks", &text);
    text_begin(&text);
    if (!digest->many_runs)
        overview_print_stacks(text.out, digest);
    put_folded(out, "All stacks, merged, outermost frame first", &text);
}

void markdown_print(FILE *out, const struct digest *digest)
{
    (digest_has_only_profiles(digest) ? print_profile : print_findings)(out, digest);
}
