#include "rules/notes.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/noted.h"
#include "model/own_code.h"
#include "rules/match.h"
#include "rules/noted_wait.h"
#include "rules/questions.h"

/* What says whose a thread is, and so still holds once it has moved. */
#define LASTING (DISREGARD(BLAME) | DISREGARD(WAKES))

struct subject {
    const struct snapshot *snapshot;
    struct process *process;
    struct thread *thread;
};

static bool is_dead(const struct process *process)
{
    return !process || !process->sample.live_tid;
}

/* Whether its next turn will find a death. A turn well within the patience precedes any finding. */
static bool has_news(const struct rule *rule, struct subject subject)
{
    const struct snapshot *snapshot = subject.snapshot;

    if (!text_matches("parent", rule->keys[KEY_CHECKS]) &&
        !text_matches("children", rule->keys[KEY_CHECKS]))
        return false;
    if ((!(rule->note.disregards & DISREGARD(CPU)) &&
         subject.thread->wait.timeout < snapshot->history.patience / 2))
        return false;
    if (text_matches("parent", rule->keys[KEY_CHECKS]))
        return is_dead(snapshot_process(snapshot, subject.process->ppid));
    VEC_EACH (child, &snapshot->processes) {
        if (child->ppid == subject.process->pid && is_dead(child))
            return true;
    }
    return false;
}

/* A loop that polls makes many calls, and may stay in one that has no deadline, as in a write. */
static bool has_stopped_polling(const struct rule *rule, const struct thread *thread)
{
    return rule->note.disregards & DISREGARD(CPU) && !thread->sample.ran &&
           thread->wait.kind != WAIT_NONE && thread->wait.deadline == DEADLINE_NONE;
}

/* Words for --explain, or NULL if no exception applies. */
static const char *find_exception(const struct rule *rule, struct subject subject)
{
    if (!questions_all_have(subject.thread, rule->keys[KEY_UNLESS], "no"))
        return "a variable of its `unless` is set, or cannot be read";
    if (match_under(subject.process, subject.thread, rule->keys[KEY_UNLESS_UNDER]))
        return "a function of its `unless-under` is on the stack";
    if (text_matches("callback", rule->keys[KEY_CHECKS]) && subject.thread->callback)
        return "it holds a function of the user's";
    if (has_news(rule, subject))
        return "a process that it checks has died";
    return has_stopped_polling(rule, subject.thread) ? "the thread has stopped polling" : NULL;
}

static bool has_unknown_version(const struct rule *rule, const struct thread *thread)
{
    if (!rule->keys[KEY_VERSION] || !note_closes_way_out(&rule->note))
        return false;

    const char *version = questions_first_answer(thread, rule->keys[KEY_VERSION]);
    return !version || release_compare(release_parse(version), rule->first) < 0 ||
           release_compare(release_parse(version), rule->last) > 0;
}

static struct note make_note(const struct rule *rule, struct subject subject)
{
    struct note note = rule->note;
    const char *why = rule->keys[KEY_WHY], *exception = find_exception(rule, subject);

    if (exception) {
        note = (struct note){ .disregards = note.disregards & DISREGARD(BLAME),
                              .awaits = note.awaits == AWAITS_RESULT ? AWAITS_RESULT : 0 };
        why = exception;
    } else if (has_unknown_version(rule, subject.thread)) {
        note.disregards &= ~(DISREGARD(WAKES) | DISREGARD(CHORES) | PROCESS_DISREGARDS);
        note.signals = 0;
        note.disregards |= note.opens == OPENS_TIMEOUT ? DISREGARD(DEADLINE) : 0;
        note.opens = OPENS_OUTSIDE;
        why = NOTE_UNKNOWN_VERSION;
    }
    note.rule = catalog_string(subject.snapshot->catalog, rule->name);
    note.why = catalog_string(subject.snapshot->catalog, why);
    return note;
}

static const struct note *find_note(const note_vec *notes, const char *rule)
{
    VEC_EACH (note, notes) {
        if (note->rule && strcmp(note->rule, rule) == 0)
            return note;
    }
    return NULL;
}

static void add_note(struct subject subject, struct note note)
{
    const struct note of_process = { note.rule,
                                     note.disregards & (PROCESS_DISREGARDS | DISREGARD(CHORES)),
                                     .signals = note.signals };

    if ((of_process.disregards || of_process.signals) &&
        !find_note(&subject.process->notes, note.rule))
        VEC_PUSH(&subject.process->notes, of_process);
    note.disregards &= ~PROCESS_DISREGARDS;
    note.signals = 0;
    if (note.disregards || note.awaits || note.opens || note.why)
        VEC_PUSH(&subject.thread->notes, note);
}

/* For a thread whose frames are not known just now. Only frames can close a way out that it had. */
static struct note what_lasts(const struct note *note)
{
    struct note kept = { note->rule, .disregards = note->disregards & LASTING };

    if (note->opens == OPENS_OUTSIDE) {
        kept.opens = note->opens;
        kept.why = note->why;
    }
    return kept;
}

/* Returns whether it fits. */
static bool try_rule(const struct rule *rule, struct subject subject, const note_vec *earlier)
{
    const struct note *note = find_note(earlier, rule->name);
    bool lacks_frames = match_lacks_frames(rule, subject.process, subject.thread);

    if (rule->note.disregards & DISREGARD(CHORES) && subject.thread->sample.in_filesystem)
        return false;

    /* In the middle of a chore, a thread may be anywhere but in the user's code. */
    if (note && note->disregards & DISREGARD(CHORES) &&
        !stack_find_program(subject.thread->calls) &&
        (lacks_frames || !thread_is_asleep(subject.thread))) {
        struct note kept = rule->note;

        kept.rule = note->rule;
        add_note(subject, kept);
        return true;
    }
    if (lacks_frames) {
        if (note)
            add_note(subject, what_lasts(note));
        return note;
    }
    if (!match_thread(rule, subject.process, subject.thread) ||
        !questions_all_have(subject.thread, rule->keys[KEY_IF], "yes"))
        return false;
    add_note(subject, make_note(rule, subject));
    return true;
}

/* Whether one of these rules applies in full to a thread of the process, or of an ancestor. */
static bool is_with(const struct snapshot *snapshot, const struct process *process,
                    const char *rules)
{
    for (size_t i = 0; process && i < snapshot->processes.count; i++) {
        VEC_EACH (thread, &process->threads) {
            VEC_EACH (note, &thread->notes) {
                if (!note->why && text_matches(note->rule, rules))
                    return true;
            }
        }
        process = snapshot_process(snapshot, process->ppid);
    }
    return false;
}

void notes_make(const rule_vec *rules, const struct snapshot *snapshot, struct process *process)
{
    rule_vec fitting = { 0 };

    VEC_EACH (rule, rules) {
        const char *with = (*rule)->keys[KEY_WITH];

        if (!(*rule)->keys[KEY_INPUT] && match_process(*rule, process) &&
            (!with || is_with(snapshot, process, with)))
            VEC_PUSH(&fitting, *rule);
    }
    process->notes.count = 0;
    VEC_EACH (thread, &process->threads) {
        note_vec earlier = thread->notes;
        const struct rule *applied = NULL;

        thread->notes = (note_vec){ 0 };
        VEC_EACH (rule, &fitting) {
            if ((!applied || !rule_is_of_same_file(applied, *rule)) &&
                try_rule(*rule, (struct subject){ snapshot, process, thread }, &earlier))
                applied = *rule;
        }
        VEC_FREE(&earlier);
    }
    VEC_FREE(&fitting);
}

static bool was_read(const struct process *process)
{
    VEC_EACH (thread, &process->threads) {
        if (thread->sample.was_read)
            return true;
    }
    return process->proxy;
}

/* A thread that is started for one chore may be gone before it is read. */
static void note_new_threads(struct process *process)
{
    VEC_EACH (note, &process->notes) {
        if (!(note->disregards & DISREGARD(CHORES)) || !process_is_frameworks(process))
            continue;
        VEC_EACH (thread, &process->threads) {
            if (thread->sample.is_new && !thread->stack && !thread->calls &&
                thread->notes.count == 0)
                VEC_PUSH(&thread->notes,
                         (struct note){ note->rule, .disregards = DISREGARD(CHORES) });
        }
    }
}

void notes_update(const rule_vec *rules, struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        if (was_read(process))
            notes_make(rules, snapshot, process);
        note_new_threads(process);
    }
    VEC_EACH (process, &snapshot->processes)
        noted_wait_update(snapshot, process);
}

bool notes_need_frames(const rule_vec *rules, const struct snapshot *snapshot)
{
    VEC_EACH (item, rules) {
        const struct rule *rule = *item;

        if (!rule->keys[KEY_FUNCTION] || !note_closes_way_out(&rule->note))
            continue;
        VEC_EACH (process, &snapshot->processes) {
            if (text_matches(process->language, rule->keys[KEY_RUNTIME]) && !process->gives_calls &&
                match_process(rule, process))
                return true;
        }
    }
    return false;
}
