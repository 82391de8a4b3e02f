#include "sweep/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "act/account.h"
#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "format/input.h"
#include "os/private_dir.h"

#define PREFIX "job-"
#define DAMAGED_KEPT 10

/* The start of the name of every file of this boot. */
static char *name_boot(void)
{
    char id[64];

    proc_read(AT_FDCWD, id, sizeof id, "/proc/sys/kernel/random/boot_id");
    return alloc_format(PREFIX "%.*s-", (int)strcspn(id, "\n"), id);
}

static char *name_file(const char *directory, const struct job *job)
{
    AUTO_FREE char *boot = name_boot();

    return alloc_format("%s/%s%d-%" PRIu64 ".json", directory, boot, job->root,
                        job->root_start_time);
}

bool state_dir_save(const char *directory, const struct sweep_state *state,
                    const struct watched *watched)
{
    AUTO_FREE char *path = name_file(directory, &watched->job);
    AUTO_FREE char *text = state_encode(state, &watched->responder.done, &watched->report);

    return private_dir_write(path, text);
}

/* Returns NULL, or what is wrong. */
static char *read_file(int fd, struct sweep_state *state, struct actions *actions,
                       struct report *report)
{
    const struct job_history *history = &report->snapshot.history;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return alloc_string(strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > (off_t)INPUT_MAX_MIB << 20)
        return alloc_format("it is not a file of up to %d MiB", INPUT_MAX_MIB);

    AUTO_FREE char *text = proc_slurp_fd(fd, NULL);
    char *fault = text ? state_decode(text, state, actions, report) : alloc_string(strerror(errno));
    if (!fault && (history->read_at == 0 || history->read_at > duration_now()))
        return alloc_string("its time is not of this boot");
    return fault;
}

bool state_dir_load(const char *directory, struct sweep_state *state, struct watched *watched)
{
    AUTO_FREE char *path = name_file(directory, &watched->job);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return false;

    AUTO(report_clear) struct report earlier;
    report_init(&earlier);

    AUTO_FREE char *fault = read_file(fd, state, &watched->responder.done, &earlier);
    if (!fault) {
        VEC_EACH (finding, &earlier.judgement.findings)
            actions_for(&watched->responder.done, finding)->kind = finding->kind;
        watched_resume(watched, &earlier);
        return true;
    }

    AUTO_FREE char *aside = alloc_format("%s.damaged", path);
    rename(path, aside);
    diag_say("damaged state is set aside as %s, and that job's patience starts again: %s", aside,
             fault);
    *state = (struct sweep_state){ 0 };
    actions_clear(&watched->responder.done);
    return false;
}

static bool is_current(const char *name, const char *boot)
{
    struct job job = { 0 };
    char *at;

    if (!text_starts_with(name, boot))
        return false;
    job.root = (pid_t)strtol(name + strlen(boot), &at, 10);
    job.root_start_time = strtoull(at + (*at == '-'), &at, 10);
    return strcmp(at, ".json") == 0 && !job_has_ended(&job);
}

/* False if the file is still needed. */
static bool close_account(int directory, const char *name)
{
    AUTO_CLOSE int fd = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    AUTO(actions_clear) struct actions done = { 0 };
    AUTO(report_clear) struct report report;

    report_init(&report);
    free(read_file(fd, &(struct sweep_state){ 0 }, &done, &report));
    return account_close(&done);
}

void state_dir_prune(const char *directory)
{
    AUTO_CLOSEDIR DIR *entries = opendir(directory);
    AUTO_FREE char *boot = name_boot();

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        const char *name = entry->d_name;
        bool is_over = text_matches(name, PREFIX "*-*-*.json") && !is_current(name, boot);

        /* The rest would fail too, each perhaps only at its time limit. */
        if (is_over && !close_account(dirfd(entries), name))
            break;
        if (is_over || text_matches(name, PREFIX "*-*-*.json.new"))
            unlinkat(dirfd(entries), name, 0);
    }
    private_dir_prune(directory, PREFIX "*.damaged", DAMAGED_KEPT);
}
