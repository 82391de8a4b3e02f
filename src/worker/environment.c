#include "worker/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"
#include "base/text.h"
#include "os/proc.h"

/* The processes that one worker reads. */
struct batch {
    struct job_variables names;
    int fds[WORKER_MAX_PROCESSES]; /* their `environ` files */
    size_t count;
    size_t root; /* the root's place among them, counted from 1; or 0 */
};

struct reading {
    struct job_overrides overrides;
    struct batch batch;
    struct credentials credentials; /* the batch's; it owns `status` */
    struct workers workers;
    duration deadline;
};

static void note_fault(struct job_overrides *overrides, const char *subject, const char *fault)
{
    snprintf(overrides->fault, sizeof overrides->fault, "%.48s: %.108s", subject, fault);
    overrides->spare = true;
}

static void note_unread(struct job_overrides *overrides, const char *fault)
{
    note_fault(overrides, "its environment", fault);
}

/* A process that has exited asks for nothing. */
static void note_errno(struct job_overrides *overrides)
{
    if (errno != ENOENT && errno != ESRCH)
        note_unread(overrides, strerror(errno));
}

static void wire_batch(struct wire *wire, struct batch *batch)
{
    wire_name(wire, &batch->names.id);
    wire_name(wire, &batch->names.array_id);
    wire_name(wire, &batch->names.task);
    wire_name(wire, &batch->names.name);
    wire_name(wire, &batch->names.queue);
    wire_name(wire, &batch->names.account);
    wire_name(wire, &batch->names.cpus);
    wire_name(wire, &batch->names.nodes);
    wire_name(wire, &batch->names.step);
    wire_name(wire, &batch->names.file);
    wire_name(wire, &batch->names.no_value);
    WIRE(wire, batch->root, WORKER_MAX_PROCESSES);
}

/* NULL if it is another variable, or is empty. */
static const char *value_of(const char *variable, const char *name)
{
    const char *end = name && text_starts_with(variable, name) ? variable + strlen(name) : "";

    return end[0] == '=' && end[1] ? end + 1 : NULL;
}

static void take_override(struct job_overrides *overrides, const char *variable)
{
    const char *patience = value_of(variable, "HANGDOG_PATIENCE");
    const char *kill = value_of(variable, "HANGDOG_KILL");
    const char *finish = value_of(variable, "HANGDOG_FINISH");
    duration length = 0;
    const char *fault = patience ? duration_parse(patience, &length) : NULL;

    if (fault)
        note_fault(overrides, variable, fault);
    else
        overrides->patience = MAX(overrides->patience, length);
    overrides->spare |= kill && job_overrides_spare(kill);
    if (finish)
        overrides->finish = MAX(overrides->finish, job_overrides_wish(finish));
}

static void take_digits(char *digits, const char *value)
{
    snprintf(digits, CLAIM_DIGITS_SIZE, "%.*s", (int)strspn(value ?: "", "0123456789"),
             value ?: "");
}

static void take_claims(struct job_claims *claims, struct variables *all,
                        const struct job_variables *names)
{
    variables_follow_file(all, names);
    take_digits(claims->id, variables_find(all, names, names->id));
    take_digits(claims->array_id, variables_find(all, names, names->array_id));
    take_digits(claims->task, variables_find(all, names, names->task));
    take_digits(claims->cpus, variables_find(all, names, names->cpus));
    take_digits(claims->nodes, variables_find(all, names, names->nodes));
    snprintf(claims->name, CLAIM_SIZE, "%s", variables_find(all, names, names->name) ?: "");
    snprintf(claims->queue, CLAIM_SIZE, "%s", variables_find(all, names, names->queue) ?: "");
    snprintf(claims->account, CLAIM_SIZE, "%s", variables_find(all, names, names->account) ?: "");
    claims->is_step = strcmp(variables_find(all, names, names->step) ?: "1", "1") != 0;
}

void environment_parse(struct job_overrides *overrides, int fd, const struct job_variables *names)
{
    AUTO(variables_clear) struct variables all = { 0 };

    all.text = proc_slurp_fd(fd, &all.size);
    if (!all.text) {
        note_errno(overrides);
        return;
    }
    for (const char *at = all.text; at < all.text + all.size; at += strlen(at) + 1) {
        if (!strchr(at, '='))
            note_unread(overrides, "a process has written its title over it");
        take_override(overrides, at);
    }
    if (names)
        take_claims(&overrides->claims, &all, names);
}

void environment_serve(struct wire *in, struct wire *out, const struct link_fds *fds)
{
    struct job_overrides overrides = { 0 };
    struct batch batch = { 0 };

    wire_batch(in, &batch);
    for (size_t i = 0; i < fds->count; i++) {
        environment_parse(&overrides, fds->items[i], i + 1 == batch.root ? &batch.names : NULL);
        close(fds->items[i]);
    }
    wire_value(out, &job_overrides_type, &overrides, FROM_WORKER);
    link_send(out);
}

/* One worker cannot undo what another found, and only the root's names the job. */
static void merge(struct job_overrides *all, const struct job_overrides *part, bool has_root)
{
    all->patience = MAX(all->patience, part->patience);
    all->spare |= part->spare;
    all->finish = MAX(all->finish, part->finish);
    if (part->fault[0])
        memcpy(all->fault, part->fault, sizeof all->fault);
    if (has_root)
        all->claims = part->claims;
}

static void run_batch(struct reading *reading)
{
    struct batch *batch = &reading->batch;
    struct job_overrides part = { 0 };
    struct worker worker;

    if (batch->count == 0)
        return;
    worker_start(&worker, &reading->workers,
                 &(struct worker_order){ WORK_ENVIRONMENT, &reading->credentials, batch->fds,
                                         batch->count, reading->deadline });
    wire_batch(&worker.out, batch);
    worker_send(&worker);
    if (worker_receive(&worker))
        wire_value(&worker.in, &job_overrides_type, &part, FROM_WORKER);

    const char *failure = worker_finish(&worker, &reading->workers);
    AUTO_FREE char *fault = failure ? alloc_format("the worker that reads it %s", failure) : NULL;
    if (fault)
        note_unread(&reading->overrides, fault);
    else
        merge(&reading->overrides, &part, batch->root > 0);
    while (batch->count > 0)
        close(batch->fds[--batch->count]);
    batch->root = 0;
}

/* A main thread that has exited has no memory left to read. 0 if all have. */
static pid_t find_live_thread(pid_t pid)
{
    AUTO_VEC pid_vec tids = { 0 };
    pid_t live = 0;
    struct proc_stat stat;

    proc_list(AT_FDCWD, &tids, "/proc/%d/task", pid);
    for (size_t i = 0; i < tids.count && !live; i++)
        live = proc_read_stat(pid, tids.items[i], &stat) && stat.state != 'Z' ? tids.items[i] : 0;
    return live;
}

/* Opening the file takes the watcher's rights, and does not touch the process's memory. */
static void add_process(struct reading *reading, pid_t tid, bool is_root)
{
    struct batch *batch = &reading->batch;
    AUTO_FREE char *path = alloc_format("/proc/%d/environ", tid);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *status = fd < 0 ? NULL : proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", tid);

    if (!status) {
        note_errno(&reading->overrides);
        return;
    }

    struct credentials credentials = credentials_choose(status, fd);
    if (credentials.user == USER_UNAVAILABLE) {
        note_unread(&reading->overrides, "hangdog lacks cap_setuid or cap_setgid");
        return;
    }
    if (batch->count == WORKER_MAX_PROCESSES ||
        (batch->count > 0 && !credentials_may_share(reading->credentials, credentials)))
        run_batch(reading);
    free(reading->credentials.status);
    reading->credentials = credentials;
    reading->credentials.status = TAKE(status);
    batch->fds[batch->count++] = fd;
    batch->root = is_root ? batch->count : batch->root;
    fd = -1; // NOLINT(clang-analyzer-deadcode.DeadStores): its cleanup reads it
}

/* A script's `export` shows only in what it starts, so every process is read. */
struct job_overrides environment_read_overrides(const struct job *job,
                                                const struct job_variables *names,
                                                struct idle_workers *idle)
{
    struct reading reading = { .workers.idle = idle,
                               .batch.names = names ? *names : (struct job_variables){ 0 },
                               .deadline = duration_now() + ENVIRONMENT_LIMIT };
    AUTO_VEC job_member_vec members = { 0 };

    job_list(job, &members);
    VEC_EACH (member, &members) {
        pid_t tid = find_live_thread(member->pid);

        if (duration_now() > reading.deadline)
            note_unread(&reading.overrides, "no answer in time");
        else if (tid)
            add_process(&reading, tid, member->pid == job->root);
    }
    run_batch(&reading);
    free(reading.credentials.status);
    workers_clear(&reading.workers);
    return reading.overrides;
}

void environment_warn(struct snapshot *snapshot, const struct job_overrides *overrides)
{
    if (*overrides->fault)
        snapshot_warn(snapshot, "cannot tell what the job asks of hangdog: %s", overrides->fault);
}
