#include "act/message.h"

#include <stdarg.h>
#include <string.h>

#include "act/script_name.h"
#include "act/template.h"
#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/line.h"

#define LINE_MOST 900 /* bytes: mail allows 998 */
#define NOTE_MOST 500 /* a scheduler keeps every job's record in memory */
#define SUBJECT_MOST 200
#define USUAL_TEMPLATE "{message}"

/* Letters that say the same, each of another job. */
struct batch {
    const struct letter *first;
    size_t count;
    bool shows_finding;
};

static char *clean_line(const char *words, int most)
{
    char *clean = text_clean(words, TEXT_FOR_TERMINAL);
    int length = most;

    if (strlen(clean) <= (size_t)most)
        return clean;
    while (length > 0 && (clean[length] & 0xc0) == 0x80)
        length--; /* to the start of a character */
    alloc_replace(&clean, alloc_format("%.*s...", length, clean));
    return clean;
}

__attribute__((format(printf, 2, 3))) static void say(string_vec *lines, const char *format, ...)
{
    VEC_PUSH(lines, ALLOC_FORMAT_OWN(format));
}

static void say_each(string_vec *lines, const char *lead, const string_vec *values)
{
    VEC_EACH (value, values)
        say(lines, "%s%s", lead, *value);
}

static void print_lines(FILE *out, const char *lead, const string_vec *lines)
{
    VEC_EACH (line, lines) {
        AUTO_FREE char *clean = clean_line(*line, LINE_MOST);

        fprintf(out, "%s%s\n", lead, clean);
    }
}

static char *name_job(const struct snapshot *snapshot, const char *id)
{
    const char *name = snapshot->job.name;

    if (!id)
        return alloc_format("process %d on %s", snapshot->scope.root, snapshot->host);
    return name ? alloc_format("job %s (%.60s)", id, name) : alloc_format("job %s", id);
}

/* NULL unless they all have the same. */
static const char *find_name(struct batch batch)
{
    const char *name = batch.first->report->snapshot.job.name;

    for (size_t i = 1; name && i < batch.count; i++) {
        if (strcmp(batch.first[i].report->snapshot.job.name ?: "", name) != 0)
            return NULL;
    }
    return name;
}

static char *name_jobs(struct batch batch)
{
    const char *name = find_name(batch);

    if (batch.count == 1)
        return name_job(&batch.first->report->snapshot, batch.first->id);
    if (!batch.first->id)
        return alloc_format("%zu processes on %s", batch.count, batch.first->report->snapshot.host);
    return name ? alloc_format("%zu jobs (%.60s)", batch.count, name)
                : alloc_format("%zu jobs", batch.count);
}

static const struct letter *choose_example(struct batch batch)
{
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.first[i].has_line)
            return &batch.first[i];
    }
    return batch.first;
}

static void list_ids(struct batch batch, string_vec *lines)
{
    for (const struct letter *letter = batch.first; letter < batch.first + batch.count; letter++) {
        AUTO_FREE char *id = alloc_string_or_null(letter->id)
                                 ?: alloc_format("%d", letter->report->snapshot.scope.root);
        char **last = lines->count ? &lines->items[lines->count - 1] : NULL;

        if (last && strlen(*last) + strlen(id) < LINE_WIDTH)
            alloc_replace(last, alloc_format("%s %s", *last, id));
        else
            VEC_PUSH(lines, TAKE(id));
    }
}

static const char *name_ending(enum action action)
{
    return action == ACTION_SIGNALLED ? "killed" : action_names.items[action];
}

/* Most such jobs are healthy, and wait for something that cannot be seen. */
static bool is_notice(const struct letter *letter)
{
    return letter->action == ACTION_WARNED && !letter->ending &&
           letter->confidence == CONFIDENCE_POSSIBLE;
}

static char *describe_state(const struct letter *letter, bool are_many)
{
    const char *is = are_many ? "are" : "is";

    if (letter->action == ACTION_SPARED)
        return alloc_string(are_many ? "are kept" : MESSAGE_KEPT);
    if (letter->action == ACTION_NONE)
        return alloc_string(are_many ? "have recovered" : "has recovered");
    if (letter->action == ACTION_FINISHED)
        return alloc_string("is stuck in its exit, and is being finished");
    if (letter->action != ACTION_WARNED)
        return alloc_format("%s hung, and %s being %s", is, is, name_ending(letter->action));
    if (is_notice(letter))
        return alloc_format("%s waiting, which may be fine", is);
    if (letter->confidence == CONFIDENCE_POSSIBLE)
        return alloc_string("may be hung");
    return alloc_string(are_many ? "look hung" : "looks hung");
}

static struct duration_text find_deadline(const struct letter *letter)
{
    return duration_format_date(
        time(NULL) + (letter->responder->policy->grace + SECOND - 1) / SECOND, DATE_FOR_OWNERS);
}

static char *describe_future(const struct letter *letter, bool are_many, const char *deadline)
{
    if (letter->ending)
        return alloc_format("%s will be %s in %s, after %s, unless it moves on",
                            are_many ? "each" : "it", name_ending(letter->ending),
                            duration_format(letter->responder->policy->grace).text, deadline);
    return alloc_format("hangdog will not end %s for this; %s", are_many ? "them" : "it",
                        is_notice(letter) ? "if you expect the wait, do nothing"
                        : are_many        ? "if they are hung, end them yourself"
                                          : "if it is hung, end it yourself");
}

static void say_warning(string_vec *lines, struct batch batch, const struct template_values *values)
{
    const char *it = batch.count > 1 ? "each" : "it";
    const string_vec *deadline = &values->of[TEMPLATE_DEADLINE];

    VEC_PUSH(lines, describe_future(batch.first, batch.count > 1,
                                    deadline->count ? *deadline->items : NULL));
    if (batch.first->kind == FINDING_SHUTDOWN_HANG)
        say(lines, "%s is stuck only in its exit, so its results may be complete", it);
    say_each(lines,
             batch.count > 1 ? "to have each exit with its own status and go on, run: "
                             : "to have it exit with its own status and go on, run: ",
             &values->of[TEMPLATE_FINISH]);
    say_each(lines, batch.count > 1 ? "to keep them, run: " : "to keep it, run: ",
             &values->of[TEMPLATE_KEEP]);
    if (values->of[TEMPLATE_KEEP].count)
        say(lines, "that will be confirmed here when hangdog next looks");
}

static void say_as_usual(string_vec *lines, struct batch batch,
                         const struct template_values *values)
{
    const struct letter *letter = batch.first;
    const char *reason = letter->action == ACTION_SPARED
                             ? ", as you asked: hangdog will not end what you keep"
                         : letter->action == ACTION_NONE ? ", so the warning is withdrawn"
                                                         : "";

    say(lines, "%s %s%s", *values->of[TEMPLATE_JOBS].items, *values->of[TEMPLATE_STATE].items,
        reason);
    if (batch.count > 1)
        say_each(lines, "  ", &values->of[TEMPLATE_IDS]);
    if (batch.count > 1 && letter->id && values->of[TEMPLATE_FINDING].count)
        say(lines, "all have the same bug; this is how it shows in %s:", choose_example(batch)->id);
    say_each(lines, "", &values->of[TEMPLATE_FINDING]);
    if (letter->action == ACTION_WARNED)
        say_warning(lines, batch, values);
    say_each(lines, "", &values->of[TEMPLATE_AFTERMATH]);
    if (letter->offer == OFFER_FINISH)
        say(lines, "to have such a job finished next time, start it with " CONTROL_FINISH
                   " in its environment");
    else if (letter->offer && letter->action != ACTION_WARNED)
        say(lines,
            "to keep such a job next time, start it with " CONTROL_KEEP " in its environment");
    say_each(lines, "to read the report, run: hangdog show ", &values->of[TEMPLATE_REPORT]);
}

static void list_aftermaths(struct batch batch, string_vec *lines)
{
    for (const struct letter *letter = batch.first; letter < batch.first + batch.count; letter++) {
        if (letter->aftermath && batch.count > 1)
            say(lines, "%s: %s", letter->id, letter->aftermath);
        else if (letter->aftermath)
            say(lines, "%s", letter->aftermath);
    }
}

static struct template_values find_values(struct batch batch)
{
    const struct letter *letter = batch.first, *example = choose_example(batch);
    struct template_values values = { 0 };
    string_vec *of = values.of;

    say(&of[TEMPLATE_USER], "%s", letter->user);
    VEC_PUSH(&of[TEMPLATE_JOBS], name_jobs(batch));
    list_ids(batch, &of[TEMPLATE_IDS]);
    VEC_PUSH(&of[TEMPLATE_STATE], describe_state(letter, batch.count > 1));
    if (letter->confidence)
        say(&of[TEMPLATE_KIND], "%s", finding_kind_names.items[letter->kind]);
    if (batch.shows_finding)
        say_each(&of[TEMPLATE_FINDING], "", &example->finding);
    if (letter->ending)
        say(&of[TEMPLATE_DEADLINE], "%s", find_deadline(letter).text);
    if (letter->offer && letter->action == ACTION_WARNED)
        letters_list_commands(letter, batch.count,
                              &of[letter->offer == OFFER_KEEP ? TEMPLATE_KEEP : TEMPLATE_FINISH]);
    list_aftermaths(batch, &of[TEMPLATE_AFTERMATH]);
    if (example->report_path)
        VEC_PUSH(&of[TEMPLATE_REPORT], text_quote(example->report_path));
    say_as_usual(&of[TEMPLATE_MESSAGE], batch, &values);
    return values;
}

static const char *find_template(const struct letter *letter)
{
    return letter->responder->policy->template ?: USUAL_TEMPLATE;
}

/* A template may have it on a line that is left out. */
static bool lacks_deadline(const string_vec *lines, const string_vec *deadline)
{
    VEC_EACH (line, lines) {
        if (deadline->count && strstr(*line, *deadline->items))
            return false;
    }
    return deadline->count;
}

static void print_batch(FILE *out, const char *lead, struct batch batch)
{
    AUTO(template_values_clear) struct template_values values = find_values(batch);
    AUTO(string_vec_clear) string_vec lines = { 0 };

    template_fill_body(find_template(batch.first), &values, &lines);
    if (lacks_deadline(&lines, &values.of[TEMPLATE_DEADLINE]))
        say_each(&lines, "", &values.of[TEMPLATE_MESSAGE]);
    print_lines(out, lead, &lines);
}

char *message_for_output(const struct letter *letter)
{
    struct text text;

    print_batch(text_begin(&text), CONTROL_PREFIX, (struct batch){ letter, 1, true });
    return text_end(&text);
}

char *message_for_record(const struct letter *letter)
{
    AUTO_FREE char *state = describe_state(letter, false);
    AUTO_FREE char *future = letter->action == ACTION_WARNED
                                 ? describe_future(letter, false, find_deadline(letter).text)
                                 : NULL;
    AUTO_FREE char *path = letter->report_path ? text_quote(letter->report_path) : NULL;
    struct text text;
    FILE *out = text_begin(&text);

    /* Other users can read the record, so it names no file or function. */
    fprintf(out, CONTROL_PREFIX "the job %s", state);
    if (letter->confidence)
        fprintf(out, ": %s (%s)", finding_kind_names.items[letter->kind],
                confidence_names.items[letter->confidence]);
    if (future)
        fprintf(out, "; %s", future);
    if (future && letter->offer)
        fprintf(out, "; its output says how to %s it",
                letter->offer == OFFER_KEEP ? "keep" : "finish");
    if (path)
        fprintf(out, "; report %s", path);

    AUTO_FREE char *line = text_end(&text);
    return clean_line(line, NOTE_MOST);
}

static int rank_news(const struct letter *letter)
{
    return letter->ending ? 3 : action_ends_job(letter->action) ? 2 : letter->confidence ? 1 : 0;
}

static int compare_news(const struct letter *a, const struct letter *b)
{
    return COMPARE(rank_news(b), rank_news(a)) ?: COMPARE(a->action, b->action)
           ?: COMPARE(a->ending, b->ending) ?: COMPARE(a->offer, b->offer)
           ?: COMPARE(a->confidence == CONFIDENCE_POSSIBLE, b->confidence == CONFIDENCE_POSSIBLE) ?: COMPARE(!a->id, !b->id)
           ?: COMPARE(a->responder->policy->grace, b->responder->policy->grace);
}

int message_compare(const struct letter *a, const struct letter *b)
{
    return compare_news(a, b) ?: strverscmp(a->id ?: "", b->id ?: "")
           ?: COMPARE(a->report->snapshot.scope.root, b->report->snapshot.scope.root);
}

static struct batch take_batch(const struct letter *first, const struct letter *end)
{
    struct batch batch = { .first = first };

    while (first + batch.count < end && compare_news(first, first + batch.count) == 0)
        batch.count++;
    return batch;
}

/* In a header, "=?" starts an encoded word, which a mail reader would decode. */
static char *compose_subject(struct batch batch, size_t others)
{
    AUTO(template_values_clear) struct template_values values = find_values(batch);
    AUTO_FREE char *words =
        template_fill_subject(find_template(batch.first), &values)
            ?: template_fill_subject("Subject: " CONTROL_PREFIX "{jobs} {state}", &values);

    if (others)
        alloc_replace(&words, alloc_format("%s (and news of %zu more)", words, others));

    char *subject = clean_line(words, SUBJECT_MOST);
    for (char *at = subject; *at; at++) {
        if (*at & 0x80 || text_starts_with(at, "=?"))
            *at = '_';
    }
    return subject;
}

char *message_for_mail(const struct letter *letters, size_t count, const char *address)
{
    const struct letter *end = letters + count;
    struct batch gravest = take_batch(letters, end);
    AUTO_FREE char *subject = compose_subject(gravest, count - gravest.count);
    struct text text;
    FILE *out = text_begin(&text);

    fprintf(out,
            "To: %s\nSubject: %s\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
            "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n",
            address, subject);
    for (const struct letter *at = letters; at < end;) {
        struct batch batch = take_batch(at, end);

        batch.shows_finding = at == letters;
        fputc('\n', out);
        print_batch(out, "", batch);
        at += batch.count;
    }
    return text_end(&text);
}

char *message_of_termination(const struct responder *responder, const struct report *report,
                             const char *report_path)
{
    AUTO(script_name_clear) struct renamed renamed;

    script_name_apply(&renamed, responder, report);

    const struct finding *first = renamed.report.judgement.findings.items;
    AUTO_FREE char *id = describe_job_as_scheduler(&report->snapshot.job);
    AUTO_FREE char *job = name_job(&report->snapshot, id);
    AUTO_FREE char *where = first->blame.count ? place_describe(first->blame.items) : NULL;
    AUTO_FREE char *hang =
        alloc_format(" while stuck: %s (%s)%s%s", finding_kind_name(first),
                     confidence_names.items[first->confidence], where ? " at " : "", where ?: "");
    AUTO(string_vec_clear) string_vec lines = { 0 };
    struct text text;

    say(&lines, "%s is being terminated by its scheduler%s%s%s", job,
        finding_is_hang(first) ? hang : "", report_path ? "; the report is in " : "",
        report_path ?: "");
    print_lines(text_begin(&text), CONTROL_PREFIX, &lines);
    return text_end(&text);
}
