#include "act/witness.h"

#include "model/noted.h"

#define MOST_WITNESSES 64

/* A launcher stirs whenever its children are stopped or continued. */
static bool only_relays(const struct thread *thread)
{
    return thread_wait(thread)->kind == WAIT_CHILD || thread_is_helper(thread);
}

void witness_note(struct actions *done, const struct snapshot *snapshot,
                  const struct finding *finding)
{
    VEC_FREE(&done->witnesses);

    /* A stopped thread recovers where it is. */
    if (!finding || !finding_is_hang(finding) || finding->kind == FINDING_STOPPED)
        return;
    for (size_t i = 0; i < finding->threads.count && done->witnesses.count < MOST_WITNESSES; i++) {
        const struct thread *thread = snapshot_thread(snapshot, finding->threads.items[i], NULL);

        if (thread && thread_is_live(thread) && thread->history.rest_mark &&
            (i < finding->culprits || !only_relays(thread)))
            VEC_PUSH(&done->witnesses, thread->history.rest_mark);
    }
}

static bool rests_at(const struct snapshot *snapshot, uint64_t mark)
{
    THREAD_EACH (process, thread, snapshot) {
        if (thread->history.rest_mark == mark && thread_is_live(thread))
            return true;
    }
    return false;
}

bool witness_is_stuck(const struct actions *done, const struct snapshot *snapshot)
{
    VEC_EACH (mark, &done->witnesses) {
        if (!rests_at(snapshot, *mark))
            return false;
    }
    return done->witnesses.count > 0;
}
