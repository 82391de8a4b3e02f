#include "act/letter.h"

#include <string.h>

#include "act/script_name.h"
#include "base/alloc.h"
#include "base/text.h"
#include "render/describe.h"
#include "render/screen.h"

#define TASKS_IN_COMMAND 16 /* it names each twice, and must fit a line of mail */

static const struct job_record *find_record(const struct letter *letter)
{
    const struct job_record *record = &letter->responder->record;

    return record->state == RECORD_RUNNING ? record : NULL;
}

/* Keeping a job that cannot exit would only keep it hung. */
static bool offers_finishing(const struct letter *letter)
{
    const struct job_record *record = find_record(letter);

    return letter->kind == FINDING_SHUTDOWN_HANG && letter->confidence >= CONFIDENCE_LIKELY &&
           record && record->finish == WISH_UNSAID && !letter->responder->policy->finish;
}

static enum offer choose_offer(const struct letter *letter)
{
    if (!letter->responder->policy->heeds_overrides || letter->action == ACTION_FINISHED)
        return OFFER_NONE;
    if (offers_finishing(letter))
        return OFFER_FINISH;
    return letter->ending || action_ends_job(letter->action) ? OFFER_KEEP : OFFER_NONE;
}

static void copy_screen(struct letter *letter, const struct finding *finding)
{
    AUTO(script_name_clear) struct renamed renamed;
    struct text text;

    script_name_apply(&renamed, letter->responder, letter->report);

    /* Mail leaves the machine, and all can see the arguments of a scheduler's command. */
    renamed.report.snapshot.is_for_others = true;
    finding = renamed.report.judgement.findings.items +
              (finding - letter->report->judgement.findings.items);
    screen_print(text_begin(&text), "", finding, &renamed.report.snapshot);

    AUTO_FREE char *screen = text_end(&text);
    for (char *rest = screen; *rest;)
        VEC_PUSH(&letter->finding, alloc_string(strsep(&rest, "\n")));
}

void letter_describe(struct letter *letter, const struct finding *finding, bool is_secret)
{
    const struct job_record *record = find_record(letter);
    const struct job_identity *job = &letter->report->snapshot.job;

    letter->user = alloc_string((record ? record->facts.user : job->user) ?: "");
    letter->id = record ? alloc_string(record->handle) : describe_job_as_scheduler(job);
    letter->bug = finding ? finding->fingerprint : letter->responder->done.warned_of;
    if (!finding)
        return;
    letter->kind = finding->kind;
    letter->confidence = finding->confidence;
    letter->has_line = !is_secret && finding->blame.count && finding->blame.items->line;
    letter->offer = choose_offer(letter);
    if (!is_secret) {
        copy_screen(letter, finding);
        return;
    }
    VEC_PUSH(&letter->finding,
             alloc_format("%s (%s): it has privileged processes, so ask the administrator for the "
                          "report",
                          finding_kind_name(finding), confidence_names.items[finding->confidence]));
}

char *letter_name_keep_file(const struct responder *responder)
{
    return responder->done.owner_path ? alloc_format("%s.keep", responder->done.owner_path) : NULL;
}

static bool is_of_same_array(const struct letter *a, const struct letter *b)
{
    const struct job_identity *first = &a->report->snapshot.job, *other = &b->report->snapshot.job;

    return find_record(b) && first->task && other->task && strcmp(first->id, other->id) == 0;
}

/* Moves `*at` past the letters that the command is for. It may be NULL. The caller owns it. */
static char *take_command(const struct letter **at, const struct letter *end)
{
    const struct letter *first = (*at)++;

    if (!find_record(first)) {
        AUTO_FREE char *path = letter_name_keep_file(first->responder);
        AUTO_FREE char *quoted = path ? text_quote(path) : NULL;

        return quoted ? alloc_format("touch %s", quoted) : NULL;
    }

    struct job_record all = *find_record(first);
    AUTO_FREE char *handles = alloc_string(all.handle);
    for (; *at < end && *at - first < TASKS_IN_COMMAND && is_of_same_array(first, *at); ++*at)
        alloc_replace(&handles, alloc_format("%s,%s", handles, find_record(*at)->handle));
    all.handle = handles;
    return all.scheduler->commands->how_to_ask(&all, first->offer == OFFER_FINISH ? CONTROL_FINISH
                                                                                  : CONTROL_KEEP);
}

void letters_list_commands(const struct letter *letters, size_t count, string_vec *commands)
{
    for (const struct letter *at = letters; at < letters + count;) {
        AUTO_FREE char *command = take_command(&at, letters + count);

        /* Grid Engine's is for the whole array. */
        if (command &&
            (commands->count == 0 || strcmp(commands->items[commands->count - 1], command) != 0))
            VEC_PUSH(commands, TAKE(command));
    }
}

void letter_clear(struct letter *letter)
{
    string_vec_clear(&letter->finding);
    free(letter->user);
    free(letter->id);
    free(letter->report_path);
    free(letter->aftermath);
    *letter = (struct letter){ 0 };
}
