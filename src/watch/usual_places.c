#include "watch/usual_places.h"

#include "base/alloc.h"
#include "model/own_code.h"
#include "os/proc.h"
#include "watch/look.h"

#define SAMPLES 9
#define PAUSE (23 * MILLISECOND) /* no divisor of a round period */
#define SAMPLING_LIMIT (5 * SECOND)

struct visit {
    struct place place;
    unsigned count;
};

struct place_tally {
    pid_t tid, pid;
    unsigned seen;     /* in so many samples */
    unsigned activity; /* a point for each in which it had run, and one more if it still did */
    VEC(struct visit) visits;
};
typedef VEC(struct place_tally) tally_vec;

/* The busiest first. Of those that only wait, a parent waits for the younger process. */
static int compare_interest(const void *a, const void *b)
{
    const struct place_tally *one = a, *other = b;

    return COMPARE(other->activity, one->activity)
               ?: COMPARE(other->pid, one->pid) ?: COMPARE(one->tid, other->tid);
}

static void add_sample(struct place_tally *tally, const struct thread *thread)
{
    const struct frame *frame = stack_find_own(thread->stack, 0);

    tally->seen++;
    tally->activity += (unsigned)(thread->sample.ran + (thread->sample.state == 'R'));
    if (!frame)
        return;
    VEC_EACH (visit, &tally->visits) {
        if (place_is_at(&visit->place, frame)) {
            visit->count++;
            return;
        }
    }
    VEC_PUSH(&tally->visits, (struct visit){ place_of_frame(frame, thread->tid, NULL), 1 });
}

static void add_samples(tally_vec *tallies, const struct snapshot *snapshot)
{
    AUTO_VEC tally_vec fresh = { 0 };

    THREAD_EACH (process, thread, snapshot) {
        struct place_tally key = { .tid = thread->tid, .pid = process->pid };

        add_sample(VEC_FIND(tallies, &key, proc_compare_pids) ?: VEC_PUSH(&fresh, key), thread);
    }
    VEC_EACH (tally, &fresh)
        VEC_PUSH(tallies, *tally);
    VEC_SORT(tallies, proc_compare_pids);
}

/* It frees the tally. A thread that came and went says little. */
static void take_usual_place(struct file_progress *files, struct place_tally *tally)
{
    const struct visit *usual = tally->visits.items;

    VEC_EACH (visit, &tally->visits) {
        if (visit->count > usual->count)
            usual = visit;
    }
    if (usual && 2 * tally->seen > files->samples)
        VEC_PUSH(&files->places, place_copy(&usual->place));
    VEC_EACH (visit, &tally->visits)
        place_clear(&visit->place);
    VEC_FREE(&tally->visits);
}

void usual_places_sample(struct watched *watched, enum depth depth)
{
    struct snapshot *snapshot = &watched->report.snapshot;
    const struct timespec pause = duration_to_timespec(PAUSE);
    duration deadline = duration_now() + SAMPLING_LIMIT, changed_at = snapshot->files.changed_at;
    AUTO_VEC tally_vec tallies = { 0 };
    unsigned samples = 0;

    for (; samples < SAMPLES && duration_now() < deadline; samples++) {
        nanosleep(&pause, NULL);
        supervisor_allow(watched->responder.supervisor, SUPERVISOR_STEP_LIMIT);
        look(watched, depth);
        add_samples(&tallies, snapshot);
    }
    supervisor_allow(watched->responder.supervisor, SUPERVISOR_STEP_LIMIT);

    snapshot->files.samples = samples;
    VEC_SORT(&tallies, compare_interest);
    VEC_EACH (tally, &tallies)
        take_usual_place(&snapshot->files, tally);
    if (snapshot->files.changed_at != changed_at)
        file_progress_forget_places(&snapshot->files);
}
