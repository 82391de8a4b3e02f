#include "top/watcher.h"

#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "model/job_devices.h"
#include "model/own_code.h"
#include "render/describe.h"
#include "sampler/sampler.h"
#include "top/usage.h"
#include "top/words.h"
#include "watch/loop.h"

/* A deadlock beside a busy thread takes some looks to prove, so the first come sooner. */
#define FIRST_LOOKS 8
#define FIRST_INTERVAL (SECOND / 4)

/* Looks and samples each take about one part in so many of the time, however large the job. */
#define SHARE_OF_LOOKS 600
#define SHARE_OF_SAMPLES 400
#define LONGEST_INTERVAL (30 * SECOND)
#define LONGEST_SEARCH_PAUSE (5 * MINUTE)

#define SAMPLE_INTERVAL (100 * MILLISECOND)
#define SAMPLER_LINGERS MINUTE /* once its rows are no longer shown */
#define CATALOG_LIMIT ((size_t)16 << 20)
#define NOTABLE_CPU 5 /* per cent */

struct watcher {
    struct board *board;
    struct slot *slot;
    const struct roll_entry *entry;
    duration interval;
    struct watched *watched;
    duration cost; /* of a look, on average */
    duration next_look_at;
    duration searched_at; /* for own code, on the watch's clock */
    bool has_own_code;
    uint64_t program_mark; /* of the root, when its command was read */

    struct sampler *sampler;  /* or NULL */
    struct snapshot sampling; /* has its catalog and warnings */
    duration sampled_since, sampled_for, wanted_at;
    duration folded_streak; /* a new verdict has other culprits, whose rows come first */
    struct recent recent;
    struct example examples[CARD_ROWS];

    struct usage usage;
    struct card card;
    struct view_wish wish;
    uint64_t wish_seen, gpus_seen, answered;
};

/* The scout asks for all jobs at once, and whether or not they look stuck. */
static void take_gpus(struct watcher *watcher)
{
    struct snapshot *snapshot = &watcher->watched->report.snapshot;
    AUTO_FREE struct gpus *gpus = alloc_resize(NULL, 1, sizeof *gpus);

    if (!BOARD_FETCH(&watcher->board->gpus, gpus, &watcher->gpus_seen))
        return;

    duration age = MAX(0, snapshot->history.read_at - gpus->asked_at);
    readings_assign(&gpus->readings, snapshot, MAX(1, snapshot->history.now - age));
    if (*gpus->readings.failure)
        snapshot_warn(&watcher->sampling, "cannot read the GPUs: %s", gpus->readings.failure);
}

static bool has_own_code(const struct snapshot *snapshot)
{
    THREAD_EACH (process, thread, snapshot) {
        if (stack_find_own(thread->stack, 0))
            return true;
    }
    return false;
}

/* A program that waits for ever has gone wrong if it is the user's own, and was typed at a shell.
 */
static void note_own_code(struct watcher *watcher)
{
    struct job_scope *scope = &watcher->watched->report.snapshot.scope;

    watcher->card.is_notable = watcher->has_own_code = true;
    if (watcher->entry->origin == ORIGIN_COMMAND)
        scope->purpose = PURPOSE_NAMED;
}

static uint64_t mark_program(const struct watched *watched)
{
    const struct process *root = snapshot_process(&watched->report.snapshot, watched->job.root);

    return root ? hash_string(HASH_START, root->name) : 0;
}

static void read_command(struct watcher *watcher)
{
    const struct snapshot *snapshot = &watcher->watched->report.snapshot;
    const struct process *root = snapshot_process(snapshot, watcher->watched->job.root);
    AUTO_FREE char *command = root ? describe_command(&root->input.argv) : NULL;
    const char *folder =
        command && *command == '/' ? memrchr(command, '/', strcspn(command, " ")) : NULL;

    BOARD_PUT(watcher->card.command, snapshot->job.name ?: folder ? folder + 1 : command);
    watcher->program_mark = mark_program(watcher->watched);
    watcher->searched_at = snapshot->history.now;
    if (has_own_code(snapshot))
        note_own_code(watcher);
}

static void take_judgement(struct watcher *watcher)
{
    const struct watched *watched = watcher->watched;
    const struct snapshot *snapshot = &watched->report.snapshot;
    const struct judgement *judgement = &watched->report.judgement;
    struct card *card = &watcher->card;

    card->looked_at = snapshot->history.read_at;
    card->is_settled = watched->looks >= FIRST_LOOKS;
    card->verdict = judgement->verdict;
    card->is_suspended = snapshot->history.suspended;
    card->quiet_for = judgement->quiet_for;
    card->was_always_quiet = judgement->quiet_for >= snapshot->history.now;
    watcher->slot->has_device = job_devices_are_open(snapshot);
    card->is_notable |= judgement->findings.count > 0 || watcher->slot->has_device;
    if (snapshot->depth >= DEPTH_STACKS)
        read_command(watcher);
}

/* A script that was only starting had no own frame yet. An editor is searched ever more seldom. */
static bool needs_stacks(const struct watcher *watcher)
{
    const struct watched *watched = watcher->watched;
    const struct judgement *judgement = &watched->report.judgement;
    duration now = watched->report.snapshot.history.now;

    if (watched->looks == 0 || watcher->program_mark != mark_program(watched))
        return true;
    return !watcher->has_own_code && judgement->verdict == VERDICT_WAITING &&
           now - judgement->quiet_for > watcher->searched_at &&
           now - watcher->searched_at >= MIN(now / 2, LONGEST_SEARCH_PAUSE);
}

static void look_at_job(struct watcher *watcher, enum depth depth)
{
    struct watched *watched = watcher->watched;
    duration began = usage_of_self();

    if (watcher->slot->has_device)
        take_gpus(watcher);
    if (needs_stacks(watcher))
        depth = DEPTH_STACKS;
    if (!loop_look(watched, depth))
        _exit(EXIT_SUCCESS);
    take_judgement(watcher);

    /* What is read once, or on request, says nothing of the next look's cost. */
    if (watched->report.snapshot.depth < DEPTH_STACKS && watched->looks >= FIRST_LOOKS)
        watcher->cost += (usage_of_self() - began - watcher->cost) / 4;
    watched->settings.interval =
        MAX(watcher->interval, MIN(SHARE_OF_LOOKS * watcher->cost,
                                   MIN(LONGEST_INTERVAL, watched->settings.policy.patience / 2)));
    watcher->next_look_at = duration_now() + watched->settings.interval - watcher->interval;
}

/* A large job's looks are far apart, but not once it has stopped using the CPU, or begun to. */
static void take_turn(struct watcher *watcher)
{
    struct card *card = &watcher->card;
    const struct watched *watched = watcher->watched;
    int earlier_cpu = card->cpu;

    usage_read(&watcher->usage, &watched->report.snapshot, card);

    bool has_changed = card->verdict == VERDICT_WORKING
                           ? earlier_cpu >= NOTABLE_CPU && card->cpu == 0
                           : earlier_cpu == 0 && card->cpu >= NOTABLE_CPU;
    if (duration_now() >= watcher->next_look_at || has_changed)
        look_at_job(watcher, DEPTH_ROUTINE);
    card->is_notable |= card->cpu >= NOTABLE_CPU;
    card->due_at =
        duration_now() +
        (watched->looks < FIRST_LOOKS ? MIN(FIRST_INTERVAL, watcher->interval) : watcher->interval);
}

static void stop_sampling(struct watcher *watcher)
{
    sampler_free(TAKE(watcher->sampler));
    recent_clear(&watcher->recent);
    snapshot_clear(&watcher->sampling);
    snapshot_init(&watcher->sampling);
    watcher->card.row_count = watcher->card.unlisted_threads = 0;
}

/* One that has given up is tried again, but seldom. A day of new stacks must not fill the memory.
 */
static void choose_sampling(struct watcher *watcher)
{
    duration now = duration_now();

    if (watcher->wish.wants_threads)
        watcher->wanted_at = now;
    if (watcher->sampler &&
        !(sampler_is_done(watcher->sampler) && sampler_is_stuck(watcher->sampler)) &&
        (now - watcher->wanted_at > SAMPLER_LINGERS ||
         catalog_size(watcher->sampling.catalog) > CATALOG_LIMIT ||
         (sampler_is_done(watcher->sampler) && now - watcher->sampled_since > SAMPLER_LINGERS)))
        stop_sampling(watcher);
    if (watcher->sampler || !watcher->wish.wants_threads)
        return;

    const struct sampler_settings settings = { SAMPLE_INTERVAL, SECOND, .thrift = SHARE_OF_SAMPLES,
                                               .tells_only_changes = true,
                                               .read = watcher->watched->settings.read };
    watcher->recent.catalog = watcher->sampling.catalog;
    watcher->sampler = sampler_start(&watcher->watched->job, &settings, &watcher->sampling);
    watcher->sampled_since = now;
}

static bool take_samples(struct watcher *watcher)
{
    struct card *card = &watcher->card;
    duration streak = watcher->watched->streak_began_at;
    struct profile extent;

    for (struct sample sample; sampler_next(watcher->sampler, &sample);)
        recent_add(&watcher->recent, &sample);
    sampler_describe(watcher->sampler, &extent);
    if (extent.length == watcher->sampled_for)
        return false;
    watcher->sampled_for = extent.length;
    if (!recent_advance(&watcher->recent, extent.length) && watcher->folded_streak == streak)
        return false;
    watcher->folded_streak = streak;
    fold_threads(&watcher->recent, &watcher->watched->report, card, watcher->examples);
    for (size_t i = 0; i < card->row_count; i++) {
        if (card->rows[i].is_own)
            note_own_code(watcher);
    }
    return true;
}

static char *write_sheet(struct watcher *watcher)
{
    const struct watched *watched = watcher->watched;
    bool has_locals = watched->settings.read.locals;

    if (!watcher->wish.row || has_locals)
        look_at_job(watcher, DEPTH_STACKS);
    if (!watcher->wish.row)
        return words_of_report(&watched->report);
    for (size_t i = 0; i < watcher->card.row_count; i++) {
        if (watcher->card.rows[i].key == watcher->wish.row)
            return words_of_stack(&watcher->examples[i],
                                  has_locals ? &watched->report.snapshot : NULL);
    }
    return alloc_string("No thread has been at that line lately.\n");
}

static void answer(struct watcher *watcher)
{
    AUTO_FREE char *text = write_sheet(watcher);
    AUTO_FREE struct sheet *sheet = alloc_zeroed(1, sizeof *sheet);

    sheet->number = watcher->answered = watcher->wish.sheet;
    BOARD_PUT(sheet->text, text);
    BOARD_POST(&watcher->slot->sheet, sheet);
    board_ring(watcher->board);
}

static struct watched *begin(const struct roll_entry *entry, const struct top_settings *settings)
{
    /* The scout goes by the age of the card, and needs no timer. */
    static struct supervisor_shared shared;
    static const struct supervisor nobody = { .timer = -1, .shared = &shared };
    struct watched *watched = watched_new(entry->job, &settings->watch, &nobody);
    struct snapshot *snapshot = &watched->report.snapshot;

    snapshot->is_for_others = settings->is_for_others;
    snapshot->scope.purpose = entry->origin == ORIGIN_NAMED ? PURPOSE_TO_END : PURPOSE_UNKNOWN;
    if (entry->scheduled) {
        AUTO(control_clear) struct control control = { 0 };

        watched_set_entry(watched, entry->scheduled);
        free(watched_ask_scheduler(watched, &control));
        snapshot->scope.script_elsewhere = !entry->scheduled->has_script;
        snapshot->scope.proof_waits = job_identity_has_parts(&snapshot->job);
    }
    return watched;
}

static void post(struct watcher *watcher)
{
    const struct card *old = &watcher->slot->card.value, *card = &watcher->card;
    bool is_news = old->verdict != card->verdict || old->is_notable != card->is_notable ||
                   !old->row_count != !card->row_count;

    words_take_notes(&watcher->card, &watcher->watched->report, &watcher->sampling);
    BOARD_POST(&watcher->slot->card, card);
    if (is_news && watcher->watched->looks <= FIRST_LOOKS)
        board_ring(watcher->board);
}

void top_watcher_run(struct board *board, struct slot *slot, const struct roll_entry *entry,
                     const struct top_settings *settings)
{
    struct watcher *watcher = alloc_zeroed(1, sizeof *watcher);
    sigset_t signals;

    *watcher = (struct watcher){ board, slot, entry, settings->watch.interval,
                                 .watched = begin(entry, settings) };
    watcher->card.is_notable = entry->origin == ORIGIN_NAMED;
    snapshot_init(&watcher->sampling);
    sigemptyset(&signals);
    sigaddset(&signals, WATCHER_SIGNAL);

    for (int wishes = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);;) {
        struct pollfd events[] = {
            { wishes, POLLIN, 0 },
            { watcher->sampler ? sampler_fd(watcher->sampler) : -1, POLLIN, 0 },
        };
        struct timespec left = duration_to_timespec(watcher->card.due_at - duration_now());

        ppoll(events, ARRAY_COUNT(events), &left, NULL);
        if (events[0].revents)
            (void)!read(wishes, &(struct signalfd_siginfo){ 0 }, sizeof(struct signalfd_siginfo));
        BOARD_FETCH(&slot->wish, &watcher->wish, &watcher->wish_seen);

        /* Before any new samples, which could take away the row that was chosen. */
        if (watcher->wish.sheet != watcher->answered && watcher->wish.sheet)
            answer(watcher);

        bool has_samples = events[1].revents && take_samples(watcher);
        bool is_due = duration_now() >= watcher->card.due_at;
        if (is_due)
            take_turn(watcher);
        if (has_samples || is_due)
            post(watcher);
        choose_sampling(watcher);
    }
}
