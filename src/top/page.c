#include "top/page.h"

#include <limits.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/alloc.h"
#include "base/text.h"

/* Where the columns begin: those of a job, and those of its rows. */
enum {
    AT_VERDICT = 10,
    AT_QUIET = 20,
    AT_CPU = 32,
    AT_MEMORY = 38,
    AT_HISTORY = 46,

    AT_WHO = 2,
    AT_SHARE = 21,
    AT_BAR = 26,
};

#define WIDE 110 /* from this width, there is room for pictures */
#define BAR_WIDTH 8
#define WIDEST_WHERE 40
#define SUMMARY_HEIGHT 3
#define LEAST_ROWS 2 /* for which a job is opened unasked */
#define MOST_OPEN 16 /* each costs a sampler */

static const enum ink verdict_inks[] = {
    [VERDICT_UNKNOWN] = INK_FAINT, [VERDICT_WORKING] = INK_GOOD, [VERDICT_WAITING] = INK_PLAIN,
    [VERDICT_SUSPECT] = INK_DOUBT, [VERDICT_HUNG] = INK_BAD,     [VERDICT_CRASHED] = INK_BAD,
};

static bool is_drawn(struct page_size size)
{
    return size.has_pictures && size.width >= WIDE;
}

static int command_column(struct page_size size)
{
    return AT_HISTORY + (is_drawn(size) ? CARD_SPANS + 2 : 0);
}

static void add_totals(struct strip *strip, const struct view *view)
{
    size_t counts[ARRAY_COUNT(verdict_inks)] = { 0 }, live = 0;

    VEC_EACH (job, &view->jobs) {
        live += !(*job)->seat.ended_at;
        counts[view_verdict(view, *job)] += !(*job)->seat.ended_at;
    }
    strip_add(strip, INK_PLAIN, INT_MAX, "%zu job%s", live, live == 1 ? "" : "s");

    const char *separator = ": ";
    for (size_t verdict = ARRAY_COUNT(counts); verdict-- > 0;) {
        if (counts[verdict] == 0)
            continue;
        strip_add(strip, INK_PLAIN, INT_MAX, "%s", separator);
        strip_add(strip, verdict_inks[verdict], INT_MAX, "%zu %s", counts[verdict],
                  verdict_names.items[verdict]);
        separator = ", ";
    }
    if (view->survey.unwatched)
        strip_add(strip, INK_DOUBT, INT_MAX, "; no room to watch %zu more", view->survey.unwatched);
    if (view->survey.posted_at && view->now - view->survey.posted_at > 10 * SECOND)
        strip_add(strip, INK_DOUBT, INT_MAX, "; the list is %s old",
                  duration_format(view->now - view->survey.posted_at).text);
}

strip_vec page_head(const struct view *view, struct page_size size)
{
    strip_vec strips = { 0 };
    struct strip *strip = strip_new(&strips);
    struct utsname system = { 0 };
    char clock[16] = "";

    uname(&system);
    strftime(clock, sizeof clock, "%T", localtime_r(&(time_t){ time(NULL) }, &(struct tm){ 0 }));
    strip_add(strip, INK_STRONG, size.width / 2, "hangdog top on %.*s",
              (int)strcspn(system.nodename, "."), system.nodename);
    strip_add(strip, INK_PLAIN, INT_MAX, " at %s, ", clock);
    add_totals(strip, view);
    strip_add(strip_new(&strips), INK_HEADING, INT_MAX, "%-*s%-*s%-*s%5s %6s  %-*s%-*s", AT_VERDICT,
              "JOB", AT_QUIET - AT_VERDICT, "VERDICT", AT_CPU - AT_QUIET, "NO PROGRESS", "CPU",
              "MEMORY", command_column(size) - AT_HISTORY, is_drawn(size) ? "CPU, LAST 5 MIN" : "",
              MAX(size.width - command_column(size), 0), "COMMAND");
    return strips;
}

static void add_quiet(struct strip *strip, const struct view *view, const struct view_job *job)
{
    const struct card *card = &job->card;
    duration quiet_for = card->quiet_for + view->now - card->looked_at;

    if (view_verdict(view, job) > VERDICT_WORKING && !card->is_suspended && quiet_for >= SECOND)
        strip_add(strip, card->is_notable ? verdict_inks[card->verdict] : INK_FAINT, INT_MAX,
                  "%s%s", card->was_always_quiet ? ">" : "",
                  duration_format(quiet_for / SECOND * SECOND).text);
}

static void add_history(struct strip *strip, const struct card *card)
{
    static const char *const levels[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
    int most = 100, top = (int)ARRAY_COUNT(levels) - 1;

    ARRAY_EACH (span, card->spans)
        most = MAX(most, *span);
    ARRAY_EACH (span, card->spans)
        strip_add(strip, *span > 0 ? INK_RUNS : INK_FAINT, INT_MAX, "%s",
                  *span == CPU_UNREAD ? " " : levels[(*span * top + most / 2) / most]);
}

static void add_usage(struct strip *strip, const struct card *card, enum ink ink,
                      struct page_size size)
{
    double mebibytes = (double)card->memory / (1 << 20);

    strip_pad(strip, AT_CPU);
    if (card->cpu != CPU_UNREAD)
        strip_add(strip, ink, INT_MAX, "%4d%%", card->cpu);
    strip_pad(strip, AT_MEMORY);
    if (mebibytes < 1000)
        strip_add(strip, ink, INT_MAX, "%5.0fM", mebibytes);
    else
        strip_add(strip, ink, INT_MAX, "%5.*fG", mebibytes < 100 << 10, mebibytes / 1024);
    strip_pad(strip, AT_HISTORY);
    if (is_drawn(size) && card->is_notable)
        add_history(strip, card);
}

static void add_job(strip_vec *strips, const struct view *view, const struct view_job *job,
                    struct page_size size)
{
    const struct seat *seat = &job->seat;
    const struct card *card = &job->card;
    enum verdict verdict = view_verdict(view, job);
    bool is_faint = seat->ended_at || !(card->is_notable || seat->is_named);
    enum ink ink = is_faint ? INK_FAINT : INK_STRONG;
    AUTO_FREE char *id = *seat->id ? alloc_format("#%s", seat->id) : alloc_format("%d", seat->root);
    struct strip *strip = strip_new(strips);

    strip->cursor.job = seat->number;
    strip_add(strip, ink, INT_MAX, "%-*s ", AT_VERDICT - 1, id);
    strip_add(strip, is_faint ? INK_FAINT : verdict_inks[verdict], INT_MAX, "%s ",
              seat->ended_at                  ? "ended"
              : verdict && card->is_suspended ? "suspended"
                                              : verdict_names.items[verdict]);
    strip_pad(strip, AT_QUIET);
    add_quiet(strip, view, job);
    if (seat->ended_at)
        strip_add(strip, ink, INT_MAX, "%s ago",
                  duration_format(MAX((view->now - seat->ended_at) / SECOND, 1) * SECOND).text);
    else if (card->looked_at)
        add_usage(strip, card, is_faint ? INK_FAINT : INK_PLAIN, size);
    strip_pad(strip, command_column(size));
    strip_add(strip, ink, size.width - strip->width, "%s",
              *card->command ? card->command : seat->name);
}

static void add_notes(strip_vec *strips, const struct view *view, const struct view_job *job,
                      int width)
{
    const struct card *card = &job->card;
    const enum ink inks[] = { [CARD_FINDING] = verdict_inks[card->verdict],
                              [CARD_PLACE] = INK_STRONG,
                              [CARD_FACT] = INK_PLAIN,
                              [CARD_WARNING] = INK_FAINT };
    duration silence = view_silence(view, job);
    AUTO_FREE char *late = alloc_format("reading this job has taken %s so far",
                                        duration_format(silence / SECOND * SECOND).text);

    if (job->seat.ended_at)
        return;
    if (*job->seat.trouble || silence) {
        strip_wrap(strips, INK_DOUBT, AT_WHO, width, 1,
                   *job->seat.trouble ? job->seat.trouble : late);
        return;
    }
    for (size_t i = 0; i < card->note_count && job->unfolding != UNFOLDING_CLOSED; i++) {
        enum card_note_kind kind = card->notes[i].kind;
        bool is_prose =
            kind == CARD_FINDING ||
            (kind == CARD_WARNING && (!card->verdict || job->unfolding == UNFOLDING_FULL));

        if (card->is_notable || job->unfolding == UNFOLDING_FULL)
            strip_wrap(strips, inks[kind], AT_WHO, width, is_prose ? SUMMARY_HEIGHT : 1,
                       card->notes[i].text);
    }
}

static enum ink ink_of(enum doing doing)
{
    const struct names families =
        NAMES([INK_RUNS] = "runs", [INK_QUEUED] = "queued", [INK_THREAD] = "thread",
              [INK_IO] = "io", [INK_PEER] = "peer", [INK_SLEEP] = "sleep");

    return (enum ink)MAX(names_find(&families, doing_family(doing)), INK_PLAIN);
}

struct columns {
    int state, where, call;
};

static void add_row(struct strip *strip, const struct card_row *row, struct columns at,
                    struct page_size size)
{
    enum ink ink = row->is_idle ? INK_FAINT : ink_of(row->doing);

    strip_pad(strip, AT_WHO);
    if (row->is_first && row->threads > 1)
        strip_add(strip, INK_STRONG, INT_MAX, "%u%s ", row->threads, size.has_pictures ? "×" : "x");
    if (row->is_first)
        strip_add(strip, INK_PLAIN, AT_SHARE - 1 - strip->width, "%s", row->who);
    strip_pad(strip, AT_SHARE);
    strip_add(strip, INK_PLAIN, INT_MAX, "%3d%% ", row->share);
    for (int i = 0; is_drawn(size) && i < MAX((row->share * BAR_WIDTH + 50) / 100, 1); i++)
        strip_add(strip, ink, INT_MAX, "■");
    strip_pad(strip, at.state);
    strip_add(strip, ink, at.where - at.state - 2, "%s",
              row->is_idle ? "idle" : doing_phrase(row->doing));
    strip_pad(strip, at.where);
    strip_add(strip, row->is_own ? INK_PLAIN : INK_FAINT, size.width - strip->width, "%s",
              row->where);
    strip_pad(strip, MIN(MAX(at.call, strip->width + 2), size.width));
    if (size.width - strip->width > 4)
        strip_add(strip, INK_FAINT, size.width - strip->width, "%s", row->call);
}

static void widen(int *state, int *where, const struct card *card)
{
    for (const struct card_row *row = card->rows; row < card->rows + card->row_count; row++) {
        int needed = *row->call ? strip_measure(row->where) : 0;

        *state = MAX(*state, (int)strlen(doing_phrase(row->doing)));
        *where = MAX(*where, needed);
    }
}

/* They begin wide and grow in steps, so that the text seldom moves. */
static struct columns choose_columns(const struct view *view, struct page_size size)
{
    struct columns at = { .state = AT_BAR + (is_drawn(size) ? BAR_WIDTH + 1 : 0) };
    int state = (int)strlen(doing_phrase((enum doing)WAIT_FUTEX)), where = 0;
    int most = MAX(size.width - at.state, 0) * 2 / 5;

    VEC_EACH (job, &view->jobs) {
        if ((*job)->wish.wants_threads)
            widen(&state, &where, &(*job)->card);
    }
    at.where = at.state + MIN(state, most) + 2;
    at.call = at.where + MIN((where + 3) / 4 * 4, WIDEST_WHERE) + 2;
    return at;
}

/* Given too little room, a group keeps its first line before another gets its second. */
static void add_rows(strip_vec *strips, const struct view_job *job, size_t room, struct columns at,
                     struct page_size size)
{
    const struct card *card = &job->card;
    size_t groups = 0, left_out = card->unlisted_threads;

    for (size_t i = 0; i < card->row_count; i++)
        groups += card->rows[i].is_first;
    room -= room > 1 && (groups > room || left_out);

    size_t firsts = MIN(groups, room), others = room - firsts;
    for (size_t i = 0; i < card->row_count; i++) {
        const struct card_row *row = &card->rows[i];
        size_t *budget = row->is_first ? &firsts : &others;

        if (*budget == 0) {
            left_out += row->is_first ? row->threads : 0;
            continue;
        }
        --*budget;

        struct strip *strip = strip_new(strips);
        strip->cursor = (struct cursor){ job->seat.number, row->key };
        add_row(strip, row, at, size);
    }
    if (left_out)
        strip_add(strip_new(strips), INK_FAINT, size.width, "%*sand %zu more thread%s", AT_WHO, "",
                  left_out, left_out == 1 ? "" : "s");
}

/* What the jobs' own lines and notes leave. Idle jobs come last, and may fall off the end. */
static size_t measure_room(const struct view *view, struct page_size size)
{
    AUTO(strip_vec_clear) strip_vec fixed = { 0 };

    VEC_EACH (job, &view->jobs) {
        if ((*job)->card.is_notable)
            strip_new(&fixed);
        add_notes(&fixed, view, *job, size.width);
    }
    return size.height - MIN(fixed.count, size.height);
}

/* Gives a few rows to each job that is to be open, and a blank line. Returns the room that is left.
 */
static size_t open_jobs(const struct view *view, size_t *rows, size_t room)
{
    for (size_t i = 0, open = 0; i < view->jobs.count; i++) {
        struct view_job *job = view->jobs.items[i];
        bool is_full = job->unfolding == UNFOLDING_FULL;
        bool fits = job->unfolding == UNFOLDING_AS_FITS && job->card.is_notable &&
                    room > LEAST_ROWS && open < MOST_OPEN;

        view_want_threads(job, !job->seat.ended_at && (is_full || fits));
        if (!job->wish.wants_threads)
            continue;
        rows[i] = is_full ? CARD_ROWS + 1 : LEAST_ROWS;

        size_t taken = MIN(rows[i], job->card.row_count ?: 1) + 1;
        room -= MIN(room, taken);
        open++;
    }
    return room;
}

/* How many rows each job gets. The caller owns the result. */
static size_t *share_out_rows(const struct view *view, struct page_size size)
{
    size_t *rows = alloc_zeroed(view->jobs.count, sizeof *rows);
    size_t room = open_jobs(view, rows, measure_room(view, size));

    for (size_t wanted = LEAST_ROWS; wanted < CARD_ROWS; wanted++) {
        for (size_t i = 0; i < view->jobs.count && room > 0; i++) {
            bool takes = rows[i] == wanted && view->jobs.items[i]->card.row_count > wanted;

            rows[i] += takes;
            room -= takes;
        }
    }
    return rows;
}

strip_vec page_body(const struct view *view, struct page_size size)
{
    AUTO_FREE size_t *rows = share_out_rows(view, size);
    struct columns at = choose_columns(view, size);
    strip_vec strips = { 0 };

    for (size_t i = 0; i < view->jobs.count; i++) {
        const struct view_job *job = view->jobs.items[i];

        add_job(&strips, view, job, size);
        add_notes(&strips, view, job, size.width);
        if (rows[i] && !view_silence(view, job) && !*job->seat.trouble)
            add_rows(&strips, job, rows[i], at, size);
        if (rows[i] && i + 1 < view->jobs.count)
            strip_new(&strips);
    }
    if (view->jobs.count == 0)
        strip_add(strip_new(&strips), INK_FAINT, size.width, "%s",
                  view->is_complete ? "You have no jobs on this machine."
                                    : "Looking for your jobs...");
    return strips;
}
