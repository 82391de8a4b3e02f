#include "top/scout.h"

#include <errno.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/descriptors.h"
#include "os/subprocess.h"
#include "render/describe.h"

#define PERIOD SECOND
#define GPU_PERIOD (10 * SECOND)
#define RETRY_AFTER (10 * SECOND) /* a watcher was lost */
#define ENDED_STAYS (10 * MINUTE) /* unless its slot is needed */

struct post {
    struct seat seat;
    uint64_t start_time, mark;
    pid_t child;    /* a watcher that has yet to be reaped, even if it was killed; or 0 */
    uint64_t cards; /* its count, when that last changed */
    duration silent_for, lost_at;
    bool is_listed;
};

struct scout {
    struct board *board;
    struct roll *roll;
    const struct top_settings *settings;
    bool are_given;
    struct post posts[BOARD_SLOTS];
    struct scouting survey;
    uint64_t numbers;
    struct device_query devices;
};

#define POST_EACH(post, scout)                                                                     \
    for (struct post *post = (scout)->posts; (post) < (scout)->posts + (scout)->survey.slots;      \
         (post)++)

static struct slot *slot_of(const struct scout *scout, const struct post *post)
{
    return &scout->board->slots[post - scout->posts];
}

static void publish(const struct scout *scout, const struct post *post)
{
    BOARD_POST(&slot_of(scout, post)->seat, &post->seat);
}

static void dismiss(const struct scout *scout, struct post *post)
{
    if (post->child)
        kill(post->child, SIGKILL);
    post->seat.watcher = 0;
    publish(scout, post);
}

static bool has_ended(const struct post *post)
{
    return job_has_ended(
        &(struct job){ .root = post->seat.root, .root_start_time = post->start_time });
}

/* It counts its own turns and not time, which also passes while the machine is starved. */
static void check_watcher(const struct scout *scout, struct post *post)
{
    uint64_t cards = slot_of(scout, post)->card.count;
    int status;

    post->silent_for = cards == post->cards ? post->silent_for + PERIOD : 0;
    post->cards = cards;
    if (post->seat.watcher &&
        post->silent_for > SUPERVISOR_STEP_LIMIT + scout->settings->watch.interval) {
        BOARD_PUT(post->seat.trouble, "reading this job blocks");
        post->lost_at = duration_now();
        dismiss(scout, post);
    }
    if (waitpid(post->child, &status, WNOHANG) <= 0)
        return;
    if (post->seat.watcher && status != 0) {
        AUTO_FREE char *how = subprocess_describe(status);

        snprintf(post->seat.trouble, sizeof post->seat.trouble, "its watcher %s", how);
        post->lost_at = duration_now();
    }
    post->child = 0;
    dismiss(scout, post);
}

static void check_post(struct scout *scout, struct post *post)
{
    struct seat *seat = &post->seat;

    if (post->child)
        check_watcher(scout, post);
    if (seat->number && !seat->ended_at && has_ended(post)) {
        seat->ended_at = duration_now();
        scout->roll->is_outdated = true; /* it may have left orphans */
        dismiss(scout, post);
    }
    if (seat->ended_at && !scout->are_given && duration_now() - seat->ended_at > ENDED_STAYS) {
        *seat = (struct seat){ 0 };
        publish(scout, post);
    }
}

/* Its own, else a free one, else a new one, else that of the job that ended first. */
static struct post *find_post(struct scout *scout, const struct job *job)
{
    struct post *best = NULL;

    POST_EACH(post, scout)
    {
        if (post->seat.number && post->seat.root == job->root &&
            post->start_time == job->root_start_time)
            return post;
        if (!post->child && (!post->seat.number || post->seat.ended_at) &&
            (!best || post->seat.ended_at < best->seat.ended_at))
            best = post;
    }
    if ((!best || best->seat.number) && scout->survey.slots < BOARD_SLOTS)
        return &scout->posts[scout->survey.slots++];
    return best;
}

static void seat_job(struct scout *scout, struct post *post, const struct roll_entry *entry)
{
    AUTO_FREE char *id = entry->scheduled ? describe_job_id(&entry->scheduled->identity) : NULL;
    struct slot *slot = slot_of(scout, post);

    *post = (struct post){ { ++scout->numbers, entry->job.root,
                             .is_named = entry->origin == ORIGIN_NAMED },
                           .start_time = entry->job.root_start_time,
                           .mark = entry->mark };
    BOARD_PUT(post->seat.id, id);
    BOARD_PUT(post->seat.name, entry->name);
    if (slot->card.count)
        BOARD_POST(&slot->card, &(struct card){ 0 });
    slot->has_device = false;
}

static void start_watcher(const struct scout *scout, struct post *post,
                          const struct roll_entry *entry)
{
    pid_t child = subprocess_fork();

    if (child == 0)
        top_watcher_run(scout->board, slot_of(scout, post), entry, scout->settings);
    post->seat.watcher = post->child = MAX(child, 0);
    post->seat.since = duration_now();
    post->silent_for = 0;
    post->mark = entry->mark;
    *post->seat.trouble = '\0';
    if (child < 0) {
        snprintf(post->seat.trouble, sizeof post->seat.trouble, "cannot start its watcher: %s",
                 strerror(errno));
        post->lost_at = duration_now();
    }
    publish(scout, post);
}

static void watch_entry(struct scout *scout, const struct roll_entry *entry)
{
    struct post *post = find_post(scout, &entry->job);

    if (!post) {
        scout->survey.unwatched++;
        return;
    }
    if (post->seat.root != entry->job.root || post->start_time != entry->job.root_start_time)
        seat_job(scout, post, entry);
    post->is_listed = true;
    if (post->seat.watcher && post->mark != entry->mark)
        dismiss(scout, post);
    if (!post->child && !post->seat.ended_at &&
        (!post->lost_at || duration_now() - post->lost_at >= RETRY_AFTER))
        start_watcher(scout, post, entry);
}

/* One that lives but is no longer listed has turned out to be a shell, or part of another job. */
static void watch_entries(struct scout *scout)
{
    scout->survey.unwatched = 0;
    POST_EACH(post, scout)
    post->is_listed = false;
    VEC_EACH (entry, &scout->roll->entries)
        watch_entry(scout, entry);
    POST_EACH(post, scout)
    {
        if (post->seat.number && !post->is_listed && !post->seat.ended_at && !has_ended(post)) {
            post->seat = (struct seat){ 0 };
            dismiss(scout, post);
        }
    }
}

static void ask_about_gpus(struct scout *scout)
{
    struct device_query *query = &scout->devices;
    duration period = MIN(GPU_PERIOD, scout->settings->watch.policy.patience / 4);
    bool is_wanted = false;

    device_query_poll(query);
    if (query->readings && query->asked_at != scout->board->gpus.value.asked_at) {
        AUTO_FREE struct gpus *gpus = alloc_zeroed(1, sizeof *gpus);

        gpus->asked_at = query->asked_at;
        gpus->readings = *query->readings;
        BOARD_POST(&scout->board->gpus, gpus);
    }
    POST_EACH(post, scout)
    is_wanted |= post->seat.watcher && slot_of(scout, post)->has_device;
    if (is_wanted && (!query->began_at || duration_now() - query->began_at >= period))
        device_query_start(query);
}

static _Noreturn void run(struct scout *scout)
{
    const struct timespec period = duration_to_timespec(PERIOD);

    for (;; nanosleep(&period, NULL)) {
        POST_EACH(post, scout)
        check_post(scout, post);
        if (!scout->are_given && roll_is_due(scout->roll))
            roll_list(scout->roll);
        watch_entries(scout);
        ask_about_gpus(scout);
        scout->survey.posted_at = duration_now();
        BOARD_POST(&scout->board->survey, &scout->survey);
        if (scout->board->survey.count == 2)
            board_ring(scout->board);
    }
}

pid_t scout_start(struct board *board, struct roll *given, const struct top_settings *settings)
{
    pid_t child = subprocess_fork();

    if (child != 0)
        return child;

    /* Stuck in the kernel, it must keep no pipe or terminal open. Nor may ^Z reach a tracer. */
    supervisor_prepare_watcher();
    setpgid(0, 0);
    descriptors_keep(&board->bell, 1);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        descriptors_silence(fd);

    struct scout *scout = alloc_zeroed(1, sizeof *scout);
    scout->board = board;
    scout->roll = given;
    scout->settings = settings;
    scout->are_given = given->entries.count > 0;
    run(scout);
}
