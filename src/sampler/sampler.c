#include "sampler/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "os/threads.h"
#include "sample/access.h"
#include "sample/thread.h"
#include "sampler/protocol.h"
#include "sampler/service.h"

#define CHECK_INTERVAL SECOND
#define STUCK_AFTER (3 * SECOND)   /* of silence beyond the latency, if the worker does not run */
#define SILENT_LIMIT (30 * SECOND) /* if it does */
#define PACKET_LIMIT (3 * SECOND)
#define MAX_FAILURES 3
#define MAX_WARNINGS 16
#define CATALOG_ROOM ((size_t)128 << 20)

/* Listing a job's processes takes at most one part in so many of the time. */
#define SHARE_AFTER_FORK 8
#define SHARE_OTHERWISE 1000

/* A worker, and the processes that it reads, which are all of one user's. */
struct crew {
    struct worker worker;
    pid_vec pids;               /* sorted */
    VEC(struct target) waiting; /* those of them that it has yet to be given */
    struct counters counters;   /* of the worker, at the last check */
    duration silent_for, still_for;
    uint64_t rounds_before; /* those that had been taken when it started */
    bool is_dismissed, has_left;
};

struct sampler {
    struct job *job;
    struct snapshot *snapshot;
    struct brief brief;
    int events, timer;
    struct workers workers;
    VEC(struct crew *) crews;
    pid_vec refused; /* sorted */
    duration listed_at, listing_cost;
    bool wants_list;
    unsigned failures;

    VEC(struct sample) samples;
    size_t taken; /* of those */
    uint64_t rounds;
    duration length;
    bool is_over, is_partial;
};

static void warn(struct sampler *sampler, char *warning)
{
    if (warning && sampler->snapshot->warnings.count < MAX_WARNINGS)
        snapshot_warn(sampler->snapshot, "%s", warning);
    free(warning);
}

static void watch_fd(const struct sampler *sampler, int fd, struct crew *crew)
{
    epoll_ctl(sampler->events, EPOLL_CTL_ADD, fd, &(struct epoll_event){ EPOLLIN, { crew } });
}

static struct crew *start_crew(struct sampler *sampler, struct credentials credentials)
{
    struct crew *crew = *VEC_PUSH(&sampler->crews, alloc_zeroed(1, sizeof *crew));
    struct brief brief = sampler->brief;

    crew->rounds_before = sampler->rounds;
    brief.settings.rounds -= brief.settings.rounds ? sampler->rounds : 0;
    brief.room = CATALOG_ROOM - MIN(catalog_size(sampler->snapshot->catalog), CATALOG_ROOM);
    brief.must_ask |= credentials.is_secret;
    worker_start(&crew->worker, &sampler->workers,
                 &(struct worker_order){ WORK_SAMPLE, &credentials, &(int){ -1 }, 0,
                                         duration_now() + PACKET_LIMIT });
    crew->worker.in.catalog = sampler->snapshot->catalog;
    protocol_wire_brief(&crew->worker.out, &brief);
    worker_send(&crew->worker);
    watch_fd(sampler, crew->worker.socket, crew);
    return crew;
}

static bool is_staying(const struct crew *crew)
{
    return !crew->is_dismissed && !crew->has_left;
}

static struct crew *find_crew(struct sampler *sampler, struct credentials credentials)
{
    VEC_EACH (crew, &sampler->crews) {
        if (is_staying(*crew) && credentials_may_share((*crew)->worker.credentials, credentials))
            return *crew;
    }
    return start_crew(sampler, credentials);
}

/* A first thread that has exited shows nothing of its process. */
static bool open_member(struct target *target, const struct job_member *member)
{
    struct process process = { .pid = member->pid, .sample.start_time = member->start_time };
    AUTO_VEC pid_vec tids = { 0 };
    struct proc_stat stat;

    if (proc_state(member->pid) == 'Z')
        proc_list(AT_FDCWD, &tids, "/proc/%d/task", member->pid);
    else
        process.sample.live_tid = member->pid;
    VEC_EACH (tid, &tids) {
        if (proc_read_stat(member->pid, *tid, &stat) && stat.state != 'Z')
            process.sample.live_tid = *tid;
    }
    errno = ESRCH;
    return process.sample.live_tid && target_open(target, &process);
}

static void refuse(struct sampler *sampler, pid_t pid)
{
    AUTO_FREE char *why = access_explain_refusal(pid);

    warn(sampler, alloc_format("cannot read process %d: %s", pid, why));
    VEC_FIND_OR_INSERT(&sampler->refused, pid, proc_compare_pids);
    sampler->is_partial = true;
}

static void adopt(struct sampler *sampler, const struct job_member *member)
{
    struct target target;

    if (!open_member(&target, member)) {
        if (errno == EACCES || errno == EPERM)
            refuse(sampler, member->pid);
        return;
    }

    struct credentials credentials = credentials_choose(target.status, target.memory_fd);
    if (credentials.user == USER_UNAVAILABLE) {
        target_close(&target);
        refuse(sampler, member->pid);
        return;
    }

    struct crew *crew = find_crew(sampler, credentials);
    target.process = NULL;
    VEC_PUSH(&crew->waiting, target);
    VEC_FIND_OR_INSERT(&crew->pids, member->pid, proc_compare_pids);
}

static bool is_known(const struct sampler *sampler, pid_t pid)
{
    VEC_EACH (crew, &sampler->crews) {
        if (VEC_FIND(&(*crew)->pids, &pid, proc_compare_pids))
            return true;
    }
    return VEC_FIND(&sampler->refused, &pid, proc_compare_pids);
}

/* Hands the job's new processes to crews, if there is reason and time to look for any. */
static void list_processes(struct sampler *sampler)
{
    duration began = duration_now(), since = began - sampler->listed_at;
    bool is_due =
        sampler->wants_list
            ? since >= MAX(SHARE_AFTER_FORK, sampler->brief.settings.thrift) * sampler->listing_cost
            : sampler->brief.has_children &&
                  since >= MAX(SHARE_OTHERWISE * sampler->listing_cost, SECOND);
    AUTO_VEC job_member_vec members = { 0 };

    if (sampler->is_over || (!is_due && sampler->crews.count > 0))
        return;
    sampler->is_over = job_has_ended(sampler->job);
    if (!sampler->is_over)
        job_list_readable(sampler->job, &members);
    sampler->wants_list = false;
    sampler->listed_at = duration_now();
    sampler->listing_cost = MIN(sampler->listed_at - began, 10 * MILLISECOND);
    VEC_EACH (member, &members) {
        if (member->helper == HELPER_NONE && !is_known(sampler, member->pid))
            adopt(sampler, member);
    }

    /* A command may yet start some process that can be read. */
    sampler->is_over |= sampler->crews.count == 0 && sampler->job->extent != JOB_UNDER_REAPER &&
                        sampler->refused.count > 0;
}

/* The last one stays even without processes, since it is the workers that notice forks. */
static bool is_spare(const struct sampler *sampler, const struct crew *crew)
{
    VEC_EACH (other, &sampler->crews) {
        if (*other != crew && is_staying(*other))
            return crew->pids.count == 0;
    }
    return false;
}

static void send_roster(const struct sampler *sampler, struct crew *crew)
{
    struct roster roster = { .is_over = sampler->is_over || crew->is_dismissed };
    int fds[LINK_MAX_FDS] = { 0 };
    size_t count = 0, given = MIN(crew->waiting.count, WORKER_MAX_PROCESSES);

    crew->waiting.count -= given;
    for (size_t i = 0; i < given; i++) {
        const struct target *target = &crew->waiting.items[crew->waiting.count + i];

        VEC_PUSH(&roster.newcomers,
                 (struct newcomer){ (pid_t)proc_number(target->status, "Tgid:", 10), target->tid,
                                    target->status });
        fds[count++] = target->tasks;
        fds[count++] = target->memory_fd;
        fds[count++] = target->maps_fd;
    }
    worker_pass(&crew->worker, fds, count);
    protocol_wire_roster(&crew->worker.out, &roster);
    worker_send(&crew->worker);
    for (size_t i = 0; i < given; i++)
        target_close(&crew->waiting.items[crew->waiting.count + i]);
    VEC_FREE(&roster.newcomers);
}

static void take_news(struct sampler *sampler, struct crew *crew)
{
    struct news news = { 0 };

    protocol_wire_news(&crew->worker.in, &news);
    sampler->rounds = MAX(sampler->rounds, crew->rounds_before + news.rounds);
    sampler->length = MAX(sampler->length, news.length);
    sampler->wants_list |= news.has_seen_fork;
    sampler->is_over |= news.farewell == FAREWELL_DONE && !crew->is_dismissed;
    crew->has_left = news.farewell != FAREWELL_NONE;
    if (crew->has_left)
        return;
    list_processes(sampler);
    crew->is_dismissed |= is_spare(sampler, crew);
    send_roster(sampler, crew);
}

static void take_sample(struct sampler *sampler, struct crew *crew)
{
    struct sample sample = { 0 };
    struct wire *in = &crew->worker.in;

    wire_value(in, &sample_type, &sample, FROM_WORKER);
    in->broken |= !VEC_FIND(&crew->pids, &sample.thread.pid, proc_compare_pids);
    if (!in->broken)
        VEC_PUSH(&sampler->samples, sample);
}

static void take_warning(struct sampler *sampler, struct crew *crew)
{
    char *warning = NULL;

    wire_string(&crew->worker.in, &warning, WIRE_MAX_STRING);
    warn(sampler, warning);
}

/* If it has only called exec, the next listing finds it again. */
static void take_leave(struct sampler *sampler, struct crew *crew)
{
    pid_t pid = (pid_t)wire_number(&crew->worker.in, 0, INT32_MAX);
    pid_t *known = VEC_FIND(&crew->pids, &pid, proc_compare_pids);

    if (known)
        VEC_REMOVE(&crew->pids, known);
    sampler->wants_list = true;
    if (pid == sampler->job->root)
        sampler->listing_cost = 0;
}

static void take_trap(struct sampler *sampler, struct crew *crew)
{
    (void)sampler;
    service_open_trap(&crew->worker, &crew->pids);
}

static void take_sight(struct sampler *sampler, struct crew *crew)
{
    service_sight(&crew->worker, &crew->pids, sampler->brief.settings.read.stop);
}

static void (*const handlers[])(struct sampler *sampler, struct crew *crew) = {
    [SPEECH_SAMPLE] = take_sample, [SPEECH_WARNING] = take_warning, [SPEECH_LEAVE] = take_leave,
    [SPEECH_NEWS] = take_news,     [SPEECH_TRAP] = take_trap,       [SPEECH_SIGHT] = take_sight,
};

static void hear(struct sampler *sampler, struct crew *crew)
{
    struct worker *worker = &crew->worker;

    crew->silent_for = crew->still_for = 0;
    worker->deadline = duration_now() + PACKET_LIMIT;
    if (!worker_receive(worker))
        return;
    while (worker->in.position < worker->in.size && !worker->in.broken && !worker->failure)
        handlers[wire_number(&worker->in, 0, ARRAY_COUNT(handlers) - 1)](sampler, crew);
}

/* It counts checks and not time, which also passes while hangdog is suspended. */
static void check(const struct sampler *sampler, struct crew *crew)
{
    duration latency = sampler->brief.settings.latency;

    crew->silent_for += CHECK_INTERVAL;
    if (crew->silent_for <= latency + CHECK_INTERVAL)
        return;
    crew->still_for =
        worker_has_run(&crew->worker, &crew->counters) ? 0 : crew->still_for + CHECK_INTERVAL;
    if (crew->still_for >= STUCK_AFTER)
        crew->worker.failure = "got stuck on the job's memory or files";
    else if (crew->silent_for >= latency + SILENT_LIMIT)
        crew->worker.failure = "ran out of time";
}

static const char *end_crew(struct sampler *sampler, struct crew *crew)
{
    epoll_ctl(sampler->events, EPOLL_CTL_DEL, crew->worker.socket, NULL);

    const char *failure = worker_finish(&crew->worker, &sampler->workers);
    VEC_EACH (target, &crew->waiting)
        target_close(target);
    VEC_FREE(&crew->waiting);
    VEC_FREE(&crew->pids);
    free(crew);
    return failure;
}

/* The next worker reads less: no debug files, which may not fit, and then no files at all. */
static void note_failure(struct sampler *sampler, const char *failure)
{
    struct brief *brief = &sampler->brief;

    warn(sampler, alloc_format("some samples are missing: the worker that takes them %s", failure));
    brief->avoid_files |= !brief->settings.read.lines || failure != worker_crashed;
    brief->settings.read.lines = false;
    sampler->is_partial = true;
    sampler->is_over |= ++sampler->failures == MAX_FAILURES;
}

static void end_spent_crews(struct sampler *sampler)
{
    for (size_t i = sampler->crews.count; i-- > 0;) {
        struct crew *crew = sampler->crews.items[i];

        if (!crew->has_left && !crew->worker.failure && !crew->worker.in.broken)
            continue;
        VEC_REMOVE(&sampler->crews, &sampler->crews.items[i]);
        sampler->wants_list = true;

        const char *failure = end_crew(sampler, crew);
        if (failure)
            note_failure(sampler, failure);
    }
}

static void take_events(struct sampler *sampler)
{
    struct epoll_event events[16];
    int count = epoll_wait(sampler->events, events, ARRAY_COUNT(events), 0);
    uint64_t expiries;

    for (int i = 0; i < count; i++) {
        if (events[i].data.ptr) {
            hear(sampler, events[i].data.ptr);
        } else if (read(sampler->timer, &expiries, sizeof expiries) > 0) {
            VEC_EACH (crew, &sampler->crews)
                check(sampler, *crew);
        }
    }
    end_spent_crews(sampler);
    if (sampler->crews.count == 0 && count > 0)
        list_processes(sampler);
}

struct sampler *sampler_start(struct job *job, const struct sampler_settings *settings,
                              struct snapshot *snapshot)
{
    struct sampler *sampler = alloc_zeroed(1, sizeof *sampler);

    *sampler = (struct sampler){
        .job = job,
        .snapshot = snapshot,
        .brief = { *settings, duration_now(), job->reaper, job->extent != JOB_PROCESS,
                   service_is_needed() },
        .events = epoll_create1(EPOLL_CLOEXEC),
        .timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
    };
    if (sampler->events < 0 || sampler->timer < 0) {
        warn(sampler, alloc_format("cannot sample: %s", strerror(errno)));
        sampler->is_over = sampler->is_partial = true;
        return sampler;
    }
    threads_ask_for_punctuality();
    watch_fd(sampler, sampler->timer, NULL);
    timerfd_settime(sampler->timer, 0,
                    &(struct itimerspec){ duration_to_timespec(CHECK_INTERVAL), { .tv_nsec = 1 } },
                    NULL);
    list_processes(sampler);
    return sampler;
}

int sampler_fd(const struct sampler *sampler)
{
    return sampler->events;
}

bool sampler_next(struct sampler *sampler, struct sample *sample)
{
    /* One batch a call, so that a worker that floods it cannot keep the caller from the others. */
    if (sampler->samples.count == 0)
        take_events(sampler);
    if (sampler->taken < sampler->samples.count) {
        *sample = sampler->samples.items[sampler->taken++];
        return true;
    }
    sampler->samples.count = sampler->taken = 0;
    return false;
}

void sampler_describe(const struct sampler *sampler, struct profile *profile)
{
    profile->interval = sampler->brief.settings.interval;
    profile->length = sampler->length;
    profile->rounds = sampler->rounds;
}

void sampler_finish(struct sampler *sampler)
{
    sampler->is_over = true;
}

bool sampler_is_done(const struct sampler *sampler)
{
    return sampler->is_over && sampler->crews.count == 0 && sampler->samples.count == 0;
}

bool sampler_is_partial(const struct sampler *sampler)
{
    return sampler->is_partial;
}

bool sampler_is_stuck(struct sampler *sampler)
{
    return workers_count_stuck(&sampler->workers) > 0;
}

void sampler_free(struct sampler *sampler)
{
    VEC_EACH (crew, &sampler->crews)
        end_crew(sampler, *crew);
    workers_clear(&sampler->workers);
    alloc_cleanup_fd(&sampler->events);
    alloc_cleanup_fd(&sampler->timer);
    VEC_FREE(&sampler->crews);
    VEC_FREE(&sampler->refused);
    VEC_FREE(&sampler->samples);
    free(sampler);
}
