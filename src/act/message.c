#include "act/message.h"

#include <stdarg.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "sched/control.h"

#define MOST_PLACES 3
#define LAST_EVIDENCE 2 /* a finding ends with how long it has lasted, and why it is not sure */
#define LINE_MOST 800   /* bytes: mail allows 998 */
#define NOTE_MOST 500   /* a scheduler keeps every job's record in memory */
#define SUBJECT_MOST 200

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

__attribute__((format(printf, 2, 3))) static void say(FILE *out, const char *format, ...)
{
    AUTO_FREE char *words = ALLOC_FORMAT_OWN(format);
    AUTO_FREE char *clean = clean_line(words, LINE_MOST);
    fprintf(out, CONTROL_PREFIX "%s\n", clean);
}

static char *name_job(const struct snapshot *snapshot)
{
    const struct job_identity *job = &snapshot->job;
    AUTO_FREE char *id = describe_job_id(job);

    if (!id)
        return alloc_format("process %d on %s", snapshot->scope.root, snapshot->host);
    return job->name ? alloc_format("job %s (%.60s)", id, job->name) : alloc_format("job %s", id);
}

static const char *name_ending(enum action action)
{
    return action == ACTION_SIGNALLED ? "killed" : action_names.items[action];
}

/* Most such jobs are healthy, and wait for something that cannot be seen. */
static bool is_notice(const struct message_facts *facts)
{
    return facts->action == ACTION_WARNED && !facts->ending &&
           facts->finding->confidence == CONFIDENCE_POSSIBLE;
}

static char *describe_state(const struct message_facts *facts)
{
    if (!facts->finding)
        return alloc_string(facts->action == ACTION_SPARED ? MESSAGE_KEPT : "has recovered");
    if (is_notice(facts))
        return alloc_string("is waiting, which may be fine");
    if (facts->action != ACTION_WARNED)
        return alloc_format("is hung, and is being %s", name_ending(facts->action));
    return alloc_string(facts->finding->confidence > CONFIDENCE_POSSIBLE ? "looks hung"
                                                                         : "may be hung");
}

static char *describe_future(const struct message_facts *facts)
{
    const struct policy *policy = facts->policy;

    if (is_notice(facts))
        return alloc_string("hangdog will not end it for this; if you expect the wait, do nothing");
    if (!facts->ending)
        return alloc_string("hangdog will not end it for this; if it is hung, end it yourself");

    time_t due = time(NULL) + (policy->grace + SECOND - 1) / SECOND;
    return alloc_format("it will be %s in %s, after %s UTC, unless it moves on",
                        name_ending(facts->ending), duration_format(policy->grace).text,
                        duration_format_date(due, DATE_FOR_PEOPLE).text);
}

static void say_cause(FILE *out, const struct message_facts *facts)
{
    const struct finding *finding = facts->finding;

    say(out, "%s (%s): %s", finding_kind_name(finding), confidence_names.items[finding->confidence],
        facts->is_secret ? "it has privileged processes, so ask the administrator for the report"
                         : finding->summary ?: "");
    if (facts->is_secret)
        return;
    for (size_t i = 0; is_notice(facts) && i < finding->evidence.count; i++) {
        if (i + LAST_EVIDENCE >= finding->evidence.count)
            say(out, "%s", finding->evidence.items[i]);
    }
    for (size_t i = 0; i < finding->blame.count && i < MOST_PLACES; i++) {
        const struct place *place = &finding->blame.items[i];
        AUTO_FREE char *where = place_describe(place);

        /* Mail leaves the machine, and all can see the arguments of a scheduler's command. */
        const char *quote = place_quote(place, true);
        say(out, "your code: %s%s%s", where, quote ? ": " : "", quote ?: "");
    }
}

static char *compose_line(const struct message_facts *facts, const char *state, const char *future)
{
    const struct finding *finding = facts->finding;
    struct text text;
    FILE *out = text_begin(&text);

    /* Other users can read the record, so it names no file or function. */
    fprintf(out, CONTROL_PREFIX "the job %s", state);
    if (finding)
        fprintf(out, ": %s (%s)", finding_kind_name(finding),
                confidence_names.items[finding->confidence]);
    if (future)
        fprintf(out, "; %s", future);
    if (facts->how_to_keep)
        fprintf(out, "; its output says how to keep it");
    if (facts->report_path)
        fprintf(out, "; report %s", facts->report_path);

    AUTO_FREE char *line = text_end(&text);
    return clean_line(line, NOTE_MOST);
}

/* In a header, "=?" starts an encoded word, which a mail reader would decode. */
static char *compose_subject(const char *job, const char *state)
{
    AUTO_FREE char *words = alloc_format(CONTROL_PREFIX "%s %s", job, state);
    char *subject = clean_line(words, SUBJECT_MOST);

    for (char *at = subject; *at; at++) {
        if (*at & 0x80 || text_starts_with(at, "=?"))
            *at = '_';
    }
    return subject;
}

struct message message_compose(const struct message_facts *facts)
{
    const struct report *report = facts->report;
    AUTO_FREE char *job = name_job(&report->snapshot);
    AUTO_FREE char *state = describe_state(facts);
    AUTO_FREE char *future = facts->action == ACTION_WARNED ? describe_future(facts) : NULL;
    struct text text;
    FILE *out = text_begin(&text);

    if (facts->finding) {
        say(out, "%s %s", job, state);
        say_cause(out, facts);
    } else if (facts->action == ACTION_SPARED) {
        say(out, "%s %s, as you asked: hangdog will not end it", job, state);
    } else {
        say(out, "%s %s: it has moved on, so the warning is withdrawn", job, state);
    }
    if (future)
        say(out, "%s", future);
    if (facts->how_to_keep) {
        say(out, "to keep it, run: %s", facts->how_to_keep);
        say(out, "that will be confirmed here when hangdog next looks at the job");
    }
    if (facts->aftermath)
        say(out, "%s", facts->aftermath);
    if (facts->finding && !future && facts->policy->heeds_overrides)
        say(out, "to keep such a job next time, start it with " CONTROL_KEEP " in its environment");
    if (facts->report_path)
        say(out, "to read the report, run: hangdog show %s", facts->report_path);

    return (struct message){ compose_subject(job, state), compose_line(facts, state, future),
                             text_end(&text) };
}

void message_clear(struct message *message)
{
    free(message->subject);
    free(message->line);
    free(message->text);
}

char *message_of_termination(const struct report *report, const char *report_path)
{
    const struct finding *first = report->judgement.findings.items;
    AUTO_FREE char *job = name_job(&report->snapshot);
    AUTO_FREE char *where = first->blame.count ? place_describe(first->blame.items) : NULL;
    AUTO_FREE char *hang =
        alloc_format(" while stuck: %s (%s)%s%s", finding_kind_name(first),
                     confidence_names.items[first->confidence], where ? " at " : "", where ?: "");
    struct text text;

    say(text_begin(&text), "%s is being terminated by its scheduler%s%s%s", job,
        finding_is_hang(first) ? hang : "", report_path ? "; the report is in " : "",
        report_path ?: "");
    return text_end(&text);
}
