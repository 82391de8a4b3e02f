#include "sample/target.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "os/proc.h"
#include "sample/thread.h"

static int open_file(pid_t tid, const char *name)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/%s", tid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

bool target_open(struct target *target, struct process *process)
{
    pid_t tid = process->sample.live_tid;
    struct proc_stat stat;

    *target = (struct target){
        .process = process,
        .tid = tid,
        .tasks = thread_open_tasks(process->pid),
        .memory_fd = open_file(tid, "mem"),
        .maps_fd = open_file(tid, "maps"),
        .status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", tid),
    };
    if (target->tasks >= 0 && target->memory_fd >= 0 && target->maps_fd >= 0 && target->status &&
        proc_number(target->status, "Tgid:", 10) == (uint64_t)process->pid &&
        proc_read_stat(process->pid, process->pid, &stat) &&
        stat.start_time == process->sample.start_time)
        return true;
    target_close(target);
    return false;
}

void target_load(struct target *target)
{
    target->memory = memory_new(target->memory_fd);
    maps_parse(&target->maps, proc_slurp_fd(target->maps_fd, NULL));
    target->program = proc_link(AT_FDCWD, "/proc/%d/exe", target->tid) ?: alloc_string("");
    maps_strip_deleted(target->program);
}

void target_close(struct target *target)
{
    alloc_cleanup_fd(&target->tasks);
    alloc_cleanup_fd(&target->memory_fd);
    alloc_cleanup_fd(&target->maps_fd);
    if (target->memory)
        memory_free(target->memory);
    maps_clear(&target->maps);
    free(target->status);
    free(target->program);
}

int target_open_file(const struct target *target, const char *path)
{
    AUTO_FREE char *whole = alloc_format("/proc/%d/root%s", target->tid, path);
    struct stat status;

    if (stat(whole, &status) < 0 || !S_ISREG(status.st_mode))
        return -1;
    return open(whole, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

void target_read_command(const struct target *target, size_t limit, string_vec *command)
{
    AUTO_FREE char *text = alloc_checked(malloc(limit));
    ssize_t length = proc_read(AT_FDCWD, text, limit, "/proc/%d/cmdline", target->tid);

    for (ssize_t at = 0; at < length; at += (ssize_t)strlen(text + at) + 1)
        VEC_PUSH(command, alloc_string(text + at));
}

bool target_has_hidden_child(pid_t pid, pid_t tid)
{
    AUTO_FREE char *text = proc_slurp(AT_FDCWD, NULL, "/proc/%d/task/%d/children", pid, tid);
    struct proc_stat stat;
    pid_t child;

    for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10)) > 0;) {
        if (!proc_read_stat(child, child, &stat) && (kill(child, 0) == 0 || errno == EPERM))
            return true;
    }
    return false;
}

/* NSpid lists an id for each namespace, from hangdog's inwards. Returns how many there are. */
static size_t read_ids(const char *status, size_t wanted, pid_t *id)
{
    const char *at = proc_field(status, "NSpid:");
    size_t count = 0;

    for (char *end; at && *at != '\n' && *at; at = end, count++) {
        pid_t number = (pid_t)strtol(at, &end, 10);
        if (end == at)
            break;
        if (count == wanted)
            *id = number;
    }
    return count;
}

size_t target_namespace_depth(const struct target *target)
{
    pid_t ignored;
    size_t count = read_ids(target->status, 0, &ignored);

    return count ? count - 1 : 0;
}

pid_t target_inner_id(const struct target *target, pid_t id)
{
    size_t depth = target_namespace_depth(target);
    if (depth == 0)
        return id;

    AUTO_FREE char *status = proc_slurp(AT_FDCWD, NULL, "/proc/%d/status", id);
    pid_t inner = 0;
    if (status)
        read_ids(status, depth, &inner);
    return inner;
}

pid_t target_find_thread(const struct target *target, const struct process *process, pid_t inner)
{
    if (target_namespace_depth(target) == 0)
        return process_thread(process, inner) ? inner : 0;
    VEC_EACH (thread, &process->threads) {
        if (target_inner_id(target, thread->tid) == inner)
            return thread->tid;
    }
    return 0;
}
