#include "top/view.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "top/watcher.h"

#define LATE_AFTER (5 * SECOND)

duration view_silence(const struct view *view, const struct view_job *job)
{
    const struct card *card = &job->card;
    duration due_at = MAX(card->due_at, job->seat.since);

    if (job->seat.ended_at || view->now - due_at < LATE_AFTER)
        return 0;
    return view->now - due_at;
}

enum verdict view_verdict(const struct view *view, const struct view_job *job)
{
    return job->seat.ended_at || *job->seat.trouble || view_silence(view, job) ? VERDICT_UNKNOWN
                                                                               : job->card.verdict;
}

/* Nothing that changes from look to look, or the lines would jump about. */
static int rank(const struct view_job *job)
{
    if (job->seat.ended_at)
        return 1;
    if (job->card.verdict >= VERDICT_SUSPECT)
        return -(int)job->card.verdict;
    return job->card.is_notable || job->seat.is_named ? 0 : 2;
}

static int compare_jobs(const void *left, const void *right)
{
    const struct view_job *a = *(struct view_job *const *)left,
                          *b = *(struct view_job *const *)right;

    return COMPARE(rank(a), rank(b)) ?: COMPARE(a->seat.number, b->seat.number);
}

static void post_wish(const struct view_job *job)
{
    BOARD_POST(&job->slot->wish, &job->wish);
    if (job->seat.watcher)
        kill(job->seat.watcher, WATCHER_SIGNAL);
}

static void update_job(struct view_job *job)
{
    uint64_t number = job->seat.number;

    if (BOARD_FETCH(&job->slot->seat, &job->seat, &job->seat_seen) && job->seat.number != number) {
        job->unfolding = UNFOLDING_AS_FITS;
        job->card = (struct card){ 0 };
        job->card_seen = 0;
        job->has_rung = false;
        job->wish = (struct view_wish){ 0 };
        post_wish(job);
    }
    BOARD_FETCH(&job->slot->card, &job->card, &job->card_seen);
}

void view_update(struct view *view)
{
    view->now = duration_now();
    BOARD_FETCH(&view->board->survey, &view->survey, &view->survey_seen);
    while (view->slots.count < view->survey.slots) {
        struct view_job *job = alloc_zeroed(1, sizeof *job);

        job->slot = &view->board->slots[view->slots.count];
        VEC_PUSH(&view->slots, job);
    }
    view->jobs.count = 0;
    view->is_complete = view->survey.posted_at;
    VEC_EACH (each, &view->slots) {
        struct view_job *job = *each;

        update_job(job);
        if (!job->seat.number)
            continue;

        /* A command that is over in a moment would only flicker. */
        bool is_new = !job->card.is_settled && !*job->seat.trouble && !view_silence(view, job);
        if (!job->card.is_notable && !job->seat.is_named && (is_new || job->seat.ended_at))
            view->is_complete &= job->seat.ended_at != 0;
        else
            VEC_PUSH(&view->jobs, job);
    }
    VEC_SORT(&view->jobs, compare_jobs);
}

struct view_job *view_find(const struct view *view, uint64_t number)
{
    VEC_EACH (job, &view->jobs) {
        if ((*job)->seat.number == number)
            return *job;
    }
    return NULL;
}

void view_want_threads(struct view_job *job, bool is_wanted)
{
    if (job->wish.wants_threads == is_wanted)
        return;
    job->wish.wants_threads = is_wanted;
    post_wish(job);
}

void view_ask_for_sheet(struct view *view, struct view_job *job, uint64_t row)
{
    job->wish.sheet = ++view->sheets;
    job->wish.row = row;
    view->sheet_seen = 0;
    post_wish(job);
}

char *view_take_sheet(struct view *view, const struct view_job *job)
{
    AUTO_FREE struct sheet *sheet = alloc_resize(NULL, 1, sizeof *sheet);

    return BOARD_FETCH(&job->slot->sheet, sheet, &view->sheet_seen) && sheet->number == view->sheets
               ? alloc_string(sheet->text)
               : NULL;
}

void view_clear(struct view *view)
{
    VEC_EACH (job, &view->slots)
        free(*job);
    VEC_FREE(&view->slots);
    VEC_FREE(&view->jobs);
}
