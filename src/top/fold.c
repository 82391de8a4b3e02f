/*
 * Threads are alike if they have one program, parent, name and first function, and either all move
 * about or all stay at one line. So the one worker of a pool that is stuck has a row to itself.
 */
#include "top/fold.h"

#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"

#define MOST_LINES 5  /* of a group */
#define LEAST_SHARE 3 /* per cent, for any but its first */

/* In the order in which they are shown. */
enum rank {
    RANK_CULPRIT,
    RANK_OWN,
    RANK_RUNS,
    RANK_OWN_STILL,
    RANK_MAIN,
    RANK_IDLE, /* it only waits outside the user's code, as a pool's threads do */
};

struct member {
    uint64_t key;
    enum rank rank;
    const struct trail *trail;
};

struct band {
    const struct member *members;
    size_t count;
    enum rank rank;
};

struct line {
    struct site site;
    struct doings doings; /* in nanoseconds */
    struct example example;
};
typedef VEC(struct line) line_vec;

static bool is_same_site(struct site a, struct site b)
{
    return a.where == b.where && a.call == b.call;
}

static uint64_t hash_site(uint64_t hash, struct site site)
{
    return hash_number(hash_number(hash, (uintptr_t)site.where), (uintptr_t)site.call);
}

static bool is_culprit(const struct judgement *judgement, pid_t tid)
{
    const struct finding *finding = judgement->findings.count ? judgement->findings.items : NULL;

    for (size_t i = 0; finding && i < MIN(finding->culprits, CARD_ROWS); i++) {
        if (finding->threads.items[i] == tid)
            return true;
    }
    return false;
}

static struct member classify(const struct trail *trail, const struct report *report)
{
    const struct sampled_thread *thread = &trail->thread;
    const struct process *process = snapshot_process(&report->snapshot, thread->pid);
    struct site first = trail->stints.items->site;
    bool has_own = false, moves = false;
    duration running = 0, all = 0;

    VEC_EACH (stint, &trail->stints) {
        has_own |= stint->site.where != NULL;
        moves |= !is_same_site(stint->site, first);
        all += stint->end - stint->begin;
        running += stint->posture.activity == ACTIVITY_WAITS ? 0 : stint->end - stint->begin;
    }

    bool runs = running * 100 >= all * LEAST_SHARE, is_main = thread->tid == thread->pid;
    enum rank rank = is_culprit(&report->judgement, thread->tid) ? RANK_CULPRIT
                     : has_own ? (moves || runs || is_main ? RANK_OWN : RANK_OWN_STILL)
                     : runs    ? RANK_RUNS
                     : is_main ? RANK_MAIN
                               : RANK_IDLE;
    const uintptr_t traits[] = { (uintptr_t)thread->process, (uintptr_t)trail->stem,
                                 (uintptr_t)trail->entry, is_main,
                                 (uintptr_t)(process ? process->ppid : 0) };
    uint64_t key = hash_bytes(HASH_START, traits, rank == RANK_IDLE ? 0 : sizeof traits);

    return (struct member){ moves || rank == RANK_IDLE ? key : hash_site(key, first), rank, trail };
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;

    return COMPARE(a->key, b->key) ?: COMPARE(a->trail, b->trail);
}

static int compare_bands(const void *left, const void *right)
{
    const struct band *a = left, *b = right;

    return COMPARE(a->rank, b->rank) ?: COMPARE(a->members->trail, b->members->trail);
}

static int compare_sites(const void *left, const void *right)
{
    const struct site *a = left, *b = right;

    return COMPARE((uintptr_t)a->where, (uintptr_t)b->where)
               ?: COMPARE((uintptr_t)a->call, (uintptr_t)b->call);
}

static int compare_shares(const void *left, const void *right)
{
    const struct line *a = left, *b = right;

    return COMPARE(b->doings.total, a->doings.total) ?: compare_sites(a, b);
}

/* Returns the time of them all. Idle threads have one line, wherever they are. */
static uint64_t add_up(const struct band *band, line_vec *lines)
{
    uint64_t total = 0;

    for (size_t i = 0; i < band->count; i++) {
        const struct trail *trail = band->members[i].trail;

        VEC_EACH (stint, &trail->stints) {
            struct site site = band->rank == RANK_IDLE ? (struct site){ 0 } : stint->site;
            struct line *line =
                VEC_FIND(lines, &site, compare_sites)
                    ?: VEC_FIND_OR_INSERT(lines, (struct line){ .site = site }, compare_sites);
            const struct tally tally = { stint->posture, (uint64_t)(stint->end - stint->begin) };

            doings_add(&line->doings, &tally);
            total += tally.count;
            if (!line->example.thread.tid || line->example.thread.tid == trail->thread.tid)
                line->example = (struct example){ trail->thread, stint->posture };
        }
    }
    VEC_SORT(lines, compare_shares);
    return total;
}

static enum doing find_commonest(const struct doings *doings)
{
    enum doing best = DOING_RUNS;

    for (enum doing doing = DOING_RUNS; doing < DOINGS; doing++)
        best = doings->counts[doing] > doings->counts[best] ? doing : best;
    return best;
}

static const char *name_band(const struct band *band)
{
    const struct trail *first = band->members->trail, *last = band->members[band->count - 1].trail;

    if (band->rank == RANK_IDLE)
        return band->count == 1 ? first->thread.name : "other threads";
    if (first->thread.tid == first->thread.pid)
        return first->thread.process;
    return first->thread.name == last->thread.name ? first->thread.name : first->stem;
}

static void add_rows(const struct band *band, struct card *card, struct example *examples)
{
    AUTO_VEC line_vec lines = { 0 };
    uint64_t total = add_up(band, &lines) ?: 1;

    for (size_t i = 0; i < MIN(lines.count, MOST_LINES) && card->row_count < CARD_ROWS; i++) {
        const struct line *line = &lines.items[i];
        int share = (int)(100.0 * (double)line->doings.total / (double)total + 0.5);

        if (i > 0 && share < LEAST_SHARE)
            break;
        examples[card->row_count] = line->example;

        struct card_row *row = &card->rows[card->row_count++];
        *row = (struct card_row){ .key = hash_site(band->members->key, line->site),
                                  .threads = (unsigned)band->count,
                                  .is_first = i == 0,
                                  .is_own = line->site.where != NULL,
                                  .is_idle = band->rank == RANK_IDLE,
                                  .share = share,
                                  .doing = find_commonest(&line->doings) };
        BOARD_PUT(row->who, name_band(band));
        BOARD_PUT(row->where, line->site.where ?: line->site.call ?: "outside your code");
        BOARD_PUT(row->call, line->site.where ? line->site.call : NULL);
    }
}

void fold_threads(const struct recent *recent, const struct report *report, struct card *card,
                  struct example examples[CARD_ROWS])
{
    AUTO_VEC VEC(struct member) members = { 0 };
    AUTO_VEC VEC(struct band) bands = { 0 };
    struct band *last = NULL;

    VEC_EACH (trail, &recent->trails)
        VEC_PUSH(&members, classify(trail, report));
    VEC_SORT(&members, compare_members);
    VEC_EACH (member, &members) {
        if (!last || last->members->key != member->key)
            last = VEC_PUSH(&bands, (struct band){ member, 0, member->rank });
        last->count++;
        last->rank = MIN(last->rank, member->rank);
    }
    VEC_SORT(&bands, compare_bands);
    card->row_count = card->unlisted_threads = 0;
    VEC_EACH (band, &bands) {
        if (card->row_count < CARD_ROWS)
            add_rows(band, card, examples);
        else
            card->unlisted_threads += band->count;
    }
}
