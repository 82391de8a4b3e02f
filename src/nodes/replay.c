#include "nodes/replay.h"

#include <string.h>

#include "judge/history.h"
#include "rules/noted_wait.h"
#include "rules/notes.h"

static bool has_rule(const rule_vec *rules, const char *name)
{
    VEC_EACH (rule, rules) {
        if (name && strcmp((*rule)->name, name) == 0)
            return true;
    }
    return false;
}

/* A way out that was opened by a rule which only the job's own node has stays open. */
static void remake_notes(const struct snapshot *snapshot, struct process *process,
                         const rule_vec *rules)
{
    VEC(struct kept {
        struct thread *thread;
        struct note note;
    })
    all = { 0 };

    VEC_EACH (thread, &process->threads) {
        VEC_EACH (note, &thread->notes) {
            if ((note->opens >= OPENS_OUTSIDE || note->awaits == AWAITS_NOTHING) &&
                !has_rule(rules, note->rule))
                VEC_PUSH(&all, { thread, *note });
        }
    }
    notes_make(rules, snapshot, process);
    VEC_EACH (kept, &all)
        VEC_PUSH(&kept->thread->notes, kept->note);
    VEC_FREE(&all);
}

void replay_notes(struct snapshot *snapshot, const rule_vec *rules)
{
    VEC_EACH (process, &snapshot->processes) {
        if (process->program)
            remake_notes(snapshot, process, rules);
        noted_wait_update(snapshot, process);
    }
}

static void copy_notes(note_vec *to, const note_vec *from)
{
    to->count = 0;
    VEC_EACH (note, from)
        VEC_PUSH(to, *note);
}

static void carry_process(struct process *process, const struct process *earlier)
{
    static const struct process no_process;
    static const struct thread no_thread;

    if (!earlier || earlier->sample.start_time != process->sample.start_time)
        earlier = &no_process;
    process->history = earlier->history;
    copy_notes(&process->notes, &earlier->notes);
    VEC_EACH (thread, &process->threads) {
        const struct thread *known =
            thread->sample.is_new ? NULL : process_thread(earlier, thread->tid);

        known = known ?: &no_thread;
        thread->history = known->history;
        thread->state = known->state;
        copy_notes(&thread->notes, &known->notes);
    }
}

static bool is_next(const struct snapshot *snapshot, const struct snapshot *previous)
{
    return previous && snapshot->history.looks == previous->history.looks + 1 &&
           snapshot->scope.root == previous->scope.root &&
           snapshot->history.now >= previous->history.now &&
           strcmp(snapshot->host, previous->host) == 0;
}

void replay_look(struct snapshot *snapshot, const struct snapshot *previous, const rule_vec *rules,
                 duration patience)
{
    static const struct snapshot none;
    struct job_history *history = &snapshot->history;

    if (history->looks == 1)
        previous = &none;
    else if (!is_next(snapshot, previous))
        return;
    history->active_at = previous->history.active_at;
    history->looked_at = previous->history.looked_at;
    history->light_since = previous->history.light_since;
    history->patience = patience;
    VEC_EACH (process, &snapshot->processes)
        carry_process(process, snapshot_process(previous, process->pid));
    notes_update(rules, snapshot);
    history_add(snapshot, patience);
}
