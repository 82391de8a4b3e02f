#include "nodes/probes.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "nodes/probe_protocol.h"

#define LOOK_LIMIT (30 * SECOND) /* a worker is abandoned before that */
#define EXIT_LIMIT (3 * SECOND)
#define CHUNK 65536
#define MAX_HEARD ((size_t)INPUT_MAX_MIB << 22)

bool probe_is_silent(const struct probe *probe)
{
    return !probe->launch.child;
}

static void await(struct probe *probe, const char *mark, duration limit)
{
    probe->awaited = mark;
    probe->deadline = duration_now() + limit;
    probe->searched = 0;
}

static void launch_next(struct probe *probe)
{
    probe->awaited = NULL;
    probe->heard.count = 0;
    while (probe->launcher < LAUNCHER_END && !probe->launch.child) {
        if (!launch_start(&probe->launch, probe->launcher++, probe->job, probe->part,
                          &probe->command))
            VEC_PUSH(&probe->failures,
                     alloc_format("%s: cannot start: %s", probe->launch.name, strerror(errno)));
    }
    if (probe->launch.child)
        await(probe, PROBE_STARTED, probe->launch.limit);
}

/* Once a probe has run on the node, another way there would find the same. */
static void give_up(struct probe *probe, const char *cause)
{
    AUTO_FREE char *complaint = launch_read_complaint(&probe->launch);
    const char *name = probe->has_started ? "hangdog" : probe->launch.name;
    bool is_signed = strncmp(complaint, name, strlen(name)) == 0;

    VEC_PUSH(&probe->failures, is_signed
                                   ? TAKE(complaint)
                                   : alloc_format("%s: %s", name, *complaint ? complaint : cause));
    launch_clear(&probe->launch, 0);
    if (probe->has_started)
        probe->launcher = LAUNCHER_END;
    launch_next(probe);
}

static bool has_heard(struct probe *probe)
{
    size_t length = strlen(probe->awaited), from = probe->searched;

    probe->searched = probe->heard.count - MIN(length, probe->heard.count);
    return memmem(probe->heard.items + from, probe->heard.count - from, probe->awaited, length);
}

static void listen_to(const struct probes *probes, struct probe *probe)
{
    byte_vec *heard = &probe->heard;

    if (heard->capacity < heard->count + CHUNK)
        heard->items = alloc_resize(heard->items, heard->capacity = 2 * heard->count + CHUNK, 1);

    ssize_t size = read(probe->launch.socket, heard->items + heard->count, CHUNK);
    if (size < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (size <= 0 || (heard->count += (size_t)size) > MAX_HEARD) {
        give_up(probe, size <= 0 ? "it ended without an answer" : "its answer is too long");
        return;
    }
    if (!probe->has_started && has_heard(probe)) {
        probe->has_started = true;
        await(probe, PROBE_READY, probes->watch_limit + LOOK_LIMIT);
    }
    if (probe->has_started && has_heard(probe))
        probe->awaited = NULL;
}

static void attend(const struct probes *probes, struct probe *probe, bool has_news)
{
    if (has_news)
        listen_to(probes, probe);
    else if (duration_now() >= probe->deadline)
        give_up(probe, "it did not answer in time");
}

static void await_all(const struct probes *probes)
{
    AUTO_FREE struct pollfd *events = alloc_zeroed(probes->all.count + 1, sizeof *events);

    for (;;) {
        duration deadline = 0;

        VEC_EACH (probe, &probes->all) {
            events[probe - probes->all.items] =
                (struct pollfd){ probe->awaited ? probe->launch.socket : -1, POLLIN, 0 };
            if (probe->awaited)
                deadline = MIN(deadline ?: probe->deadline, probe->deadline);
        }
        if (!deadline)
            return;

        struct timespec left = duration_to_timespec(deadline - duration_now());
        ppoll(events, probes->all.count, &left, NULL);
        VEC_EACH (probe, &probes->all) {
            if (probe->awaited)
                attend(probes, probe, events[probe - probes->all.items].revents);
        }
    }
}

char *probes_name(const struct located_job *job, const struct job_part *part)
{
    return alloc_format("%u@%s", job->owner, part->node);
}

static void add_part(struct probes *probes, const struct located_job *job,
                     const struct job_part *part)
{
    AUTO_FREE char *name = probes_name(job, part);
    size_t index = labels_add(&probes->names, name);

    if (index == probes->all.count) {
        struct probe *probe = VEC_PUSH(&probes->all, (struct probe){ job, .part = part });

        VEC_EACH (word, probes->command)
            VEC_PUSH(&probe->command, alloc_string(*word));
    }
    VEC_PUSH(&probes->all.items[index].command, alloc_string(part->handle));
}

bool probes_start(struct probes *probes, const located_job_vec *jobs)
{
    struct rlimit files;

    VEC_EACH (job, jobs) {
        VEC_EACH (part, &job->parts)
            add_part(probes, job, part);
    }
    if (probes->all.count > PROBES_MAX) {
        diag_say("--job looks at up to %d nodes, not %zu; give fewer tasks of an array, or see "
                 "hangdog-judge(1)",
                 PROBES_MAX, probes->all.count);
        return false;
    }
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
    VEC_EACH (probe, &probes->all)
        launch_next(probe);
    await_all(probes);
    return true;
}

void probes_ask(struct probes *probes)
{
    VEC_EACH (probe, &probes->all) {
        probe->heard.count = 0;
        if (probe_is_silent(probe))
            continue;
        send(probe->launch.socket, "\n", 1, MSG_NOSIGNAL);
        await(probe, PROBE_ANSWERED, 2 * LOOK_LIMIT);
    }
    await_all(probes);
}

void probes_clear(struct probes *probes)
{
    duration deadline = duration_now() + EXIT_LIMIT;

    VEC_EACH (probe, &probes->all)
        launch_release(&probe->launch);
    VEC_EACH (probe, &probes->all) {
        launch_clear(&probe->launch, deadline);
        string_vec_clear(&probe->command);
        string_vec_clear(&probe->failures);
        VEC_FREE(&probe->heard);
    }
    VEC_FREE(&probes->all);
    labels_clear(&probes->names);
}
