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

static const struct member state_slots[] = {
    MEMBER("examined_at", struct sweep_state, examined_at),
    MEMBER("patience", struct sweep_state, patience),
    MEMBER("wished", struct sweep_state, wished),
    MEMBER_UP_TO("verdict", struct sweep_state, verdict, VERDICT_HUNG),
    MEMBER_UP_TO("told_blind", struct sweep_state, told_blind, true),
    { 0 },
};

static const struct member clock_slots[] = {
    MEMBER("now", struct watch_clock, now),
    MEMBER("active_at", struct watch_clock, active_at),
    MEMBER("read_at", struct watch_clock, read_at),
    MEMBER_UP_TO("suspended", struct watch_clock, suspended, true),
    { 0 },
};

static const struct member memo_slots[] = {
    MEMBER_BITS("fingerprint", struct finding_record, fingerprint),
    MEMBER_UP_TO("announced", struct finding_record, announced, CONFIDENCE_CERTAIN),
    MEMBER_UP_TO("printed", struct finding_record, printed, CONFIDENCE_CERTAIN),
    MEMBER_UP_TO("spared", struct finding_record, spared, true),
    MEMBER_UP_TO("hooked", struct finding_record, hooked, true),
    MEMBER_UP_TO("killed", struct finding_record, killed, true),
    { 0 },
};

static const struct member process_slots[] = {
    MEMBER_UP_TO("pid", struct process, pid, INT32_MAX),
    MEMBER("sample.start_time", struct process, sample.start_time),
    MEMBER_BITS("sample.cpu", struct process, sample.cpu),
    MEMBER_UP_TO("may_spin", struct process, may_spin, true),
    MEMBER_BITS("pulse", struct process, shared_memory_hash),
    { 0 },
};

static const struct member thread_slots[] = {
    MEMBER_UP_TO("tid", struct thread, tid, INT32_MAX),
    MEMBER_UP_TO("role", struct thread, role, ROLE_FINALIZER),
    MEMBER("sample.start_time", struct thread, sample.start_time),
    MEMBER("sample.counters.on_cpu", struct thread, sample.counters.on_cpu),
    MEMBER("sample.counters.queued", struct thread, sample.counters.queued),
    MEMBER("sample.counters.runs", struct thread, sample.counters.runs),
    MEMBER_BITS("sample.io_bytes", struct thread, sample.io_bytes),
    MEMBER("sample.reaped_faults", struct thread, sample.reaped_faults),
    MEMBER_BITS("sample.last_wait.number", struct thread, sample.last_wait.number),
    MEMBER_BITS("sample.last_wait.args[0]", struct thread, sample.last_wait.args[0]),
    MEMBER_BITS("sample.last_wait.sp", struct thread, sample.last_wait.sp),
    MEMBER_BITS("sample.last_wait.pc", struct thread, sample.last_wait.pc),
    MEMBER_UP_TO("sample.nudged", struct thread, sample.was_stopped, true),
    MEMBER_BITS("sample.spin_mark", struct thread, sample.spin_mark),
    MEMBER("history.worked_at", struct thread, history.worked_at),
    MEMBER("history.stirred_at", struct thread, history.progressed_at),
    MEMBER("history.woke_at", struct thread, history.woke_at),
    MEMBER("history.period", struct thread, history.period),
    MEMBER_UP_TO("history.still_looks", struct thread, history.still_looks, UINT32_MAX),
    MEMBER_UP_TO("history.was_runnable", struct thread, history.was_runnable, true),
    MEMBER("history.window_start", struct thread, history.window_start),
    MEMBER("history.window.on_cpu", struct thread, history.window.on_cpu),
    MEMBER("history.window.queued", struct thread, history.window.queued),
    MEMBER("history.window.runs", struct thread, history.window.runs),
    MEMBER_BITS("history.spin_mark", struct thread, history.spin_mark),
    { 0 },
};

/* The start of the name of every dossier of this boot. */
static char *name_boot(void)
{
    char id[64];

    proc_read(AT_FDCWD, id, sizeof id, "/proc/sys/kernel/random/boot_id");
    return alloc_format(PREFIX "%.*s-", (int)strcspn(id, "\n"), id);
}

char *state_path(const char *directory, const struct job *job)
{
    AUTO_FREE char *boot = name_boot();

    return alloc_format("%s/%s%d-%" PRIu64 ".json", directory, boot, job->root,
                        job->root_start_time);
}

static void write_processes(cJSON *array, const struct snapshot *snapshot)
{
    VEC_EACH (process, &snapshot->processes) {
        cJSON *object = members_append(array, process_slots, process);
        cJSON *threads = alloc_checked(cJSON_AddArrayToObject(object, "threads"));

        if (process->runtime)
            alloc_checked(cJSON_AddStringToObject(object, "runtime", process->runtime));
        VEC_EACH (thread, &process->threads)
            members_append(threads, thread_slots, thread);
    }
}

/* The job and its findings are kept as a report with no processes. */
static char *encode_heading(const struct report *report)
{
    struct report heading = *report;

    heading.snapshot.processes.count = 0;
    heading.snapshot.warnings = (string_vec){ 0 };
    return encode_report(&heading);
}

bool state_save(const char *path, const struct sweep_state *state, struct watch *watch)
{
    const struct report *report = watch_report(watch);
    const struct watch_clock clock = watch_clock(watch);
    AUTO_FREE char *heading = encode_heading(report);
    cJSON *json = alloc_checked(cJSON_CreateObject());

    alloc_checked(cJSON_AddNumberToObject(json, "format", STATE_FORMAT));
    members_write(json, state_slots, state);
    members_write(json, clock_slots, &clock);
    if (state->report_path)
        alloc_checked(cJSON_AddStringToObject(json, "report_path", state->report_path));
    alloc_checked(cJSON_AddRawToObject(json, "heading", heading));

    cJSON *memos = alloc_checked(cJSON_AddArrayToObject(json, "memos"));
    VEC_EACH (memo, &state->memos)
        members_append(memos, memo_slots, memo);
    write_processes(alloc_checked(cJSON_AddArrayToObject(json, "processes")), &report->snapshot);

    AUTO_FREE char *text = alloc_checked(cJSON_PrintUnformatted(json));
    cJSON_Delete(json);
    return private_dir_write(path, text);
}

static void read_processes(const struct field *top, struct snapshot *snapshot)
{
    struct field processes = field_required(top, "processes");

    FIELD_EACH (item, &processes) {
        struct process *process =
            VEC_PUSH(&snapshot->processes, (struct process){ .rank = NO_RANK });
        struct field threads = field_required(&item, "threads");

        members_read(&item, process_slots, process);
        process->runtime =
            catalog_string(snapshot->catalog, field_string(field_optional(&item, "runtime")));
        FIELD_EACH (entry, &threads)
            members_read(&entry, thread_slots, VEC_PUSH(&process->threads, (struct thread){ 0 }));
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
static char *parse(const char *text, struct sweep_state *state, struct watch_clock *clock,
                   struct report *report)
{
    char *fault = NULL;
    cJSON *json = cJSON_Parse(text);
    struct field top = { .json = json, .fault = &fault };

    if (!cJSON_IsObject(json))
        fault = alloc_string("it is not a JSON object");
    else if (field_natural(field_required(&top, "format")) != STATE_FORMAT)
        alloc_replace(&fault, alloc_format("it is not of format %d", STATE_FORMAT));

    struct field memos = field_required(&top, "memos");
    const char *report_path = field_string(field_optional(&top, "report_path"));
    members_read(&top, state_slots, state);
    members_read(&top, clock_slots, clock);
    state->report_path = report_path ? alloc_string(report_path) : NULL;
    FIELD_EACH (item, &memos)
        members_read(&item, memo_slots, VEC_PUSH(&state->memos, (struct finding_record){ 0 }));
    read_heading(&top, report);
    read_processes(&top, &report->snapshot);
    if (!fault && (clock->read_at == 0 || clock->read_at > duration_now()))
        fault = alloc_string("its time is not of this boot");
    cJSON_Delete(json);
    return fault;
}

static char *read_file(int fd, struct sweep_state *state, struct watch_clock *clock,
                       struct report *report)
{
    struct stat status;

    if (fd < 0 || fstat(fd, &status) < 0)
        return alloc_string(strerror(errno));
    if (!S_ISREG(status.st_mode) || status.st_size > (off_t)INPUT_MAX_MIB << 20)
        return alloc_format("it is not a file of up to %d MiB", INPUT_MAX_MIB);

    AUTO_FREE char *text = proc_slurp_fd(fd, NULL);
    return text ? parse(text, state, clock, report) : alloc_string(strerror(errno));
}

bool state_load(const char *path, struct sweep_state *state, struct watch *watch)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return false;

    AUTO(report_clear) struct report earlier;
    struct watch_clock clock = { 0 };
    report_init(&earlier);

    AUTO_FREE char *fault = read_file(fd, state, &clock, &earlier);
    if (!fault) {
        watch_resume(watch, &earlier, clock);
        return true;
    }

    AUTO_FREE char *aside = alloc_format("%s.damaged", path);
    rename(path, aside);
    diag_say("damaged state is set aside as %s, and that job's patience starts again: %s", aside,
             fault);
    state_clear(state);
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

void state_prune(const char *directory)
{
    AUTO_CLOSEDIR DIR *entries = opendir(directory);
    AUTO_FREE char *boot = name_boot();

    for (const struct dirent *entry; entries && (entry = readdir(entries));) {
        if (text_matches(entry->d_name, PREFIX "*-*-*.json|" PREFIX "*-*-*.json.new") &&
            !is_current(entry->d_name, boot))
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    private_dir_prune(directory, PREFIX "*.damaged", DAMAGED_KEPT);
}

void state_clear(struct sweep_state *state)
{
    VEC_FREE(&state->memos);
    free(state->report_path);
    *state = (struct sweep_state){ 0 };
}
