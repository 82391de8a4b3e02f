#include "format/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/diag.h"
#include "base/text.h"
#include "format/decode.h"
#include "format/encode.h"
#include "format/input.h"
#include "format/members.h"
#include "os/private_dir.h"
#include "os/proc.h"

#define PREFIX "job-"
#define DAMAGED_KEPT 10

static const struct slot dossier_slots[] = {
    SLOT(struct dossier, examined_at),
    SLOT(struct dossier, patience),
    SLOT(struct dossier, wished),
    SLOT_UP_TO(struct dossier, verdict, VERDICT_HUNG),
    SLOT_UP_TO(struct dossier, told_blind, true),
    { 0 },
};

static const struct slot clock_slots[] = {
    SLOT(struct watch_clock, now),
    SLOT(struct watch_clock, active_at),
    SLOT(struct watch_clock, read_at),
    SLOT_UP_TO(struct watch_clock, suspended, true),
    { 0 },
};

static const struct slot memo_slots[] = {
    SLOT_BITS(struct dossier_memo, fingerprint),
    SLOT_UP_TO(struct dossier_memo, announced, CONFIDENCE_CERTAIN),
    SLOT_UP_TO(struct dossier_memo, printed, CONFIDENCE_CERTAIN),
    SLOT_UP_TO(struct dossier_memo, spared, true),
    SLOT_UP_TO(struct dossier_memo, hooked, true),
    SLOT_UP_TO(struct dossier_memo, killed, true),
    { 0 },
};

static const struct slot process_slots[] = {
    SLOT_UP_TO(struct process, pid, INT32_MAX), SLOT(struct process, sample.start_time),
    SLOT_BITS(struct process, sample.cpu),      SLOT_UP_TO(struct process, may_spin, true),
    SLOT_BITS(struct process, pulse),           { 0 },
};

static const struct slot thread_slots[] = {
    SLOT_UP_TO(struct thread, tid, INT32_MAX),
    SLOT_UP_TO(struct thread, role, ROLE_FINALIZER),
    SLOT(struct thread, sample.start_time),
    SLOT(struct thread, sample.counters.on_cpu),
    SLOT(struct thread, sample.counters.queued),
    SLOT(struct thread, sample.counters.runs),
    SLOT_BITS(struct thread, sample.io_bytes),
    SLOT(struct thread, sample.reaped_faults),
    SLOT_BITS(struct thread, sample.last_wait.number),
    SLOT_BITS(struct thread, sample.last_wait.args[0]),
    SLOT_BITS(struct thread, sample.last_wait.sp),
    SLOT_BITS(struct thread, sample.last_wait.pc),
    SLOT_UP_TO(struct thread, sample.nudged, true),
    SLOT_BITS(struct thread, sample.spin_mark),
    SLOT(struct thread, history.worked_at),
    SLOT(struct thread, history.stirred_at),
    SLOT(struct thread, history.woke_at),
    SLOT(struct thread, history.period),
    SLOT_UP_TO(struct thread, history.still_looks, UINT32_MAX),
    SLOT_UP_TO(struct thread, history.was_runnable, true),
    SLOT(struct thread, history.window_start),
    SLOT(struct thread, history.window.on_cpu),
    SLOT(struct thread, history.window.queued),
    SLOT(struct thread, history.window.runs),
    SLOT_BITS(struct thread, history.spin_mark),
    { 0 },
};

/* The start of the name of every dossier of this boot. */
static char *name_boot(void)
{
    char id[64];

    proc_read(AT_FDCWD, id, sizeof id, "/proc/sys/kernel/random/boot_id");
    return alloc_format(PREFIX "%.*s-", (int)strcspn(id, "\n"), id);
}

char *dossier_path(const char *directory, const struct job *job)
{
    AUTO_FREE char *boot = name_boot();

    return alloc_format("%s/%s%d-%" PRIu64 ".json", directory, boot, job->root,
                        job->root_start_time);
}

static void write_processes(cJSON *array, const struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        cJSON *object = slots_append(array, process_slots, process);
        cJSON *threads = alloc_checked(cJSON_AddArrayToObject(object, "threads"));

        if (process->runtime)
            alloc_checked(cJSON_AddStringToObject(object, "runtime", process->runtime));
        VEC_EACH (thread, &process->threads)
            slots_append(threads, thread_slots, thread);
    }
}

/* The job and its findings are kept as a report with no processes. */
static char *encode_heading(const struct report *report)
{
    struct report heading = *report;

    heading.snapshot = (struct snapshot){ .catalog = report->snapshot.catalog };
    heading.warnings = (string_vec){ 0 };
    return encode_report(&heading);
}

bool dossier_save(const char *path, const struct dossier *dossier, struct watch *watch)
{
    const struct report *report = watch_report(watch);
    const struct watch_clock clock = watch_clock(watch);
    AUTO_FREE char *heading = encode_heading(report);
    cJSON *json = alloc_checked(cJSON_CreateObject());

    alloc_checked(cJSON_AddNumberToObject(json, "format", DOSSIER_FORMAT));
    slots_write(json, dossier_slots, dossier);
    slots_write(json, clock_slots, &clock);
    if (dossier->report_path)
        alloc_checked(cJSON_AddStringToObject(json, "report_path", dossier->report_path));
    alloc_checked(cJSON_AddRawToObject(json, "heading", heading));

    cJSON *memos = alloc_checked(cJSON_AddArrayToObject(json, "memos"));
    VEC_EACH (memo, &dossier->memos)
        slots_append(memos, memo_slots, memo);
    write_processes(alloc_checked(cJSON_AddArrayToObject(json, "processes")), &report->snapshot);

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return vault_write(path, text);
}

static void read_processes(const struct field *top, struct snapshot *snapshot)
{
    struct field processes = field_required(top, "processes");

    FIELD_EACH (item, &processes) {
        struct process *process =
            VEC_PUSH(&snapshot->processes, (struct process){ .rank = NO_RANK });
        struct field threads = field_required(&item, "threads");

        slots_read(&item, process_slots, process);
        process->runtime =
            catalog_string(snapshot->catalog, field_string(field_optional(&item, "runtime")));
        FIELD_EACH (entry, &threads)
            slots_read(&entry, thread_slots, VEC_PUSH(&process->threads, (struct thread){ 0 }));
    }
    snapshot_sort(snapshot);
}

static void read_heading(const struct field *top, struct report *report)
{
    struct field heading = field_required(top, "heading");
    size_t line = 0;

    if (!heading.json)
        return;

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(heading.json));
    AUTO_FREE char *fault = decode_report(text, strlen(text), report, &line);
    if (fault)
        field_fail(&heading, "is no report: %s", fault);
}

/* Returns NULL, or what is wrong. */
static char *parse(const char *text, struct dossier *dossier, struct watch_clock *clock,
                   struct report *report)
{
    char *fault = NULL;
    cJSON *json = cJSON_Parse(text);
    struct field top = { .json = json, .fault = &fault };

    if (!cJSON_IsObject(json))
        fault = alloc_string("it is not a JSON object");
    else if (field_natural(field_required(&top, "format")) != DOSSIER_FORMAT)
        alloc_replace(&fault, alloc_format("it is not of format %d", DOSSIER_FORMAT));

    struct field memos = field_required(&top, "memos");
    const char *report_path = field_string(field_optional(&top, "report_path"));
    slots_read(&top, dossier_slots, dossier);
    slots_read(&top, clock_slots, clock);
    dossier->report_path = report_path ? alloc_string(report_path) : NULL;
    FIELD_EACH (item, &memos)
        slots_read(&item, memo_slots, VEC_PUSH(&dossier->memos, (struct dossier_memo){ 0 }));
    read_heading(&top, report);
    read_processes(&top, &report->snapshot);
    if (!fault && (clock->read_at == 0 || clock->read_at > duration_now()))
        fault = alloc_string("its time is not of this boot");
    cJSON_Delete(json);
    return fault;
}

static char *read_file(int fd, struct dossier *dossier, struct watch_clock *clock,
                       struct report *report)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return alloc_string(strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > (off_t)INPUT_MAX_MIB << 20)
        return alloc_format("it is not a file of up to %d MiB", INPUT_MAX_MIB);

    AUTO_FREE char *text = proc_slurp_fd(fd, NULL);
    return text ? parse(text, dossier, clock, report) : alloc_string(strerror(errno));
}

bool dossier_load(const char *path, struct dossier *dossier, struct watch *watch)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return false;

    AUTO(report_clear) struct report earlier;
    struct watch_clock clock = { 0 };
    report_init(&earlier);

    AUTO_FREE char *fault = read_file(fd, dossier, &clock, &earlier);
    if (!fault) {
        watch_resume(watch, &earlier, clock);
        return true;
    }

    AUTO_FREE char *aside = alloc_format("%s.damaged", path);
    rename(path, aside);
    diag_say("damaged state is set aside as %s, and that job's patience starts again: %s", aside,
             fault);
    dossier_clear(dossier);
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

void dossier_prune(const char *directory)
{
    AUTO_CLOSEDIR DIR *entries = opendir(directory);
    AUTO_FREE char *boot = name_boot();

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (text_matches(entry->d_name, PREFIX "*-*-*.json|" PREFIX "*-*-*.json.new") &&
            !is_current(entry->d_name, boot))
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    vault_prune(directory, PREFIX "*.damaged", DAMAGED_KEPT);
}

void dossier_clear(struct dossier *dossier)
{
    VEC_FREE(&dossier->memos);
    free(dossier->report_path);
    *dossier = (struct dossier){ 0 };
}
