#include "render/describe.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "model/job_devices.h"
#include "model/noted.h"
#include "model/own_code.h"

#define COMMAND_MAX 400
#define FEW_DEVICES 8
#define RECENT_READING (10 * SECOND)
#define SHELL_SPECIALS " \t\n\"'\\$`&|;<>()*?[]#~"

static const char *const phase_phrases[] = {
    [PHASE_RUNNING] = "",
    [PHASE_MAIN_RETURNED] = ", main has returned",
    [PHASE_EXITING] = ", exiting",
};

static const char *const role_phrases[] = {
    [ROLE_APPLICATION] = "",           [ROLE_BYSTANDER] = " [bystander]",
    [ROLE_SERVICE] = " [service]",     [ROLE_DELEGATE] = " [delegate]",
    [ROLE_FINALIZER] = " [finalizer]",
};

static const char *const deadline_phrases[] = {
    [DEADLINE_NONE] = "",
    [DEADLINE_APPLICATION] = " with a timeout",
    [DEADLINE_RETRY] = " and keeps retrying",
    [DEADLINE_GIVE_UP] = " until the runtime gives up",
};

static const char *const gap_phrases[] = {
    [GAP_REFUSED] = "permission denied",
    [GAP_UNSAFE] = "it would have to be stopped (see --stop=always)",
    [GAP_MOVED] = "it moved on while it was read",
    [GAP_LOST] = "unwinding failed or took too long",
    [GAP_FOREIGN] = "it runs 32-bit code",
    [GAP_KERNEL] = "it runs only in the kernel",
};

const char *describe_gap(enum stack_gap gap)
{
    return gap_phrases[gap];
}

char *describe_track(const struct track *track)
{
    const struct sampled_thread *thread = &track->thread;

    if (!thread->tid)
        return alloc_format("%s (many threads)", thread->process);
    if (strcmp(thread->process, thread->name) == 0)
        return alloc_format("%s (%d)", thread->process, thread->tid);
    return alloc_format("%s: %s (%d)", thread->process, thread->name, thread->tid);
}

char *describe_function(const struct frame *frame)
{
    return alloc_string_or_null(frame->function)
               ?: alloc_format("[%s]", frame->kind == FRAME_NATIVE
                                           ? frame_module_name(frame) ?: "unknown"
                                           : frame_kind_names.items[frame->kind]);
}

char *describe_process(const struct process *process)
{
    struct text text;
    FILE *out = text_begin(&text);

    fprintf(out, "%s (%d)", process->name, process->pid);
    if (process->local_pid)
        fprintf(out, ", which is process %d", process->local_pid);
    if (process->host)
        fprintf(out, " on %s", process->host);
    if (process->ppid > 0)
        fprintf(out, ", child of %d", process->ppid);
    if (process->runtime && strcmp(process->runtime, "native") != 0)
        fprintf(out, ", %s runtime", process->runtime);
    if (process->rank != NO_RANK)
        fprintf(out, ", rank %d", process->rank);
    if (process->rank != NO_RANK && process->world_size > 0)
        fprintf(out, " of %d", process->world_size);
    fputs(phase_phrases[process->phase], out);
    return text_end(&text);
}

char *describe_members(const struct group *group, size_t limit)
{
    const struct thread *const *threads = group->threads.items;
    size_t count = group->threads.count, next = 0;
    struct text text;
    FILE *out = text_begin(&text);

    for (size_t entry = 0; entry < limit && next < count; entry++) {
        const struct thread *first = threads[next], *last = first;

        if (next > 0)
            fputs(", ", out);
        if (next == 0 || strcmp(thread_name(first), thread_name(threads[next - 1])) != 0)
            fprintf(out, "\"%s\" ", thread_name(first));
        while (++next < count && threads[next]->tid - 1 == last->tid &&
               strcmp(thread_name(threads[next]), thread_name(first)) == 0)
            last = threads[next];
        fprintf(out, "%d", first->tid);
        if (last != first)
            fprintf(out, "-%d", last->tid);
    }
    if (next < count)
        fprintf(out, " and %zu more", count - next);
    return text_end(&text);
}

static void print_ids(FILE *out, const char *before, const struct group_holders *ids,
                      const char *after)
{
    if (ids->count == 0)
        return;
    for (size_t i = 0; i < ids->count && i < DESCRIBE_FEW; i++)
        fprintf(out, "%s%d", i == 0 ? before : ", ", ids->first.items[i]);
    if (ids->count > DESCRIBE_FEW)
        fprintf(out, " and %zu more", ids->count - DESCRIBE_FEW);
    fputs(after, out);
}

static void print_wait(FILE *out, const struct group *group)
{
    const struct wait *wait = &group->first->wait;
    const char *relation = wait_is_for_lock(wait) ? ", held by " : ", depends on ";
    bool phrase_is_vague = wait->kind == WAIT_OTHER || wait_is_for_ranks(wait);
    const char *detail = group->object ?: phrase_is_vague ? wait->call : NULL;

    fprintf(out, ", %s",
            wait_opens_fifo(wait) ? "waits to open a FIFO"
            : wait->kind == WAIT_OTHER && wait->deadline == DEADLINE_RETRY
                ? "spins"
                : wait_phrase(wait->kind));
    if (detail)
        fprintf(out, " (%s)", detail);
    if (wait->kind != WAIT_SLEEP || wait->deadline != DEADLINE_APPLICATION)
        fputs(deadline_phrases[wait->deadline], out);
    print_ids(out, relation, &group->holders, "");
    print_ids(out, relation, &group->outside_holders, " outside the job");
    if (wait->vanished_owner > 0)
        fprintf(out, ", abandoned by %d", wait->vanished_owner);
}

char *describe_group(const struct group *group)
{
    const struct thread *thread = group->first;
    AUTO_FREE char *members = describe_members(group, DESCRIBE_FEW);
    struct text text;
    FILE *out = text_begin(&text);

    if (group->threads.count == 1)
        fputs("thread", out);
    else
        fprintf(out, "%zu threads", group->threads.count);
    fprintf(out, " %s%s%s: %s", members, role_phrases[thread_role(thread)],
            thread->is_daemon && thread_role(thread) == ROLE_APPLICATION ? " [daemon]" : "",
            thread_state_names.items[thread->state]);
    if (thread->in_crash_handler)
        fputs(" in a crash handler", out);
    if (thread_wait(thread)->kind != WAIT_NONE)
        print_wait(out, group);
    if (!thread->stack && thread->gap)
        fprintf(out, "; no stack: %s", gap_phrases[thread->gap]);
    return text_end(&text);
}

char *describe_task(const struct process *process, const struct task *task, size_t others)
{
    const struct wait *wait = &task->wait;
    struct text text;
    FILE *out = text_begin(&text);

    fputs(task->name, out);
    if (others > 0)
        fprintf(out, " and %zu more", others);
    if (wait->kind == WAIT_NONE)
        fputs(task->thread ? ": runs" : ": is ready to run", out);
    else if (wait->call)
        fprintf(out, ": waits in %s", wait->call);
    else
        fprintf(out, ": %s", wait_phrase(wait->kind));
    if (wait->object && others == 0)
        fprintf(out, " (%s)", wait->object);
    if (wait->kind != WAIT_SLEEP)
        fputs(deadline_phrases[wait->deadline], out);
    VEC_EACH (holder, &wait->holders) {
        const struct task *awaited =
            holder->kind == HOLDER_TASK && others == 0 ? process_task(process, holder->task) : NULL;

        if (awaited) {
            fprintf(out, ", depends on %s", awaited->name);
            break;
        }
    }
    if (task->thread && others == 0)
        fprintf(out, ", on thread %d", task->thread);
    return text_end(&text);
}

static void print_source(FILE *out, const char *file, unsigned line)
{
    fprintf(out, " at %s", file);
    if (line > 0)
        fprintf(out, ":%u", line);
}

char *describe_frame(const struct frame *frame)
{
    struct text text;
    FILE *out = text_begin(&text);

    fputs(frame->function ?: "??", out);
    if (frame->file)
        print_source(out, frame->file, frame->line);
    if (frame->module)
        fprintf(out, " (%s+0x%" PRIx64 ")", frame_module_name(frame), frame->offset);
    if (frame->kind != FRAME_NATIVE)
        fprintf(out, " [%s]", frame_kind_names.items[frame->kind]);
    if (frame->inlined)
        fputs(" [inlined]", out);
    if (frame->guessed)
        fputs(" [guessed]", out);
    return text_end(&text);
}

char *describe_location(const struct stack *stack)
{
    if (!stack || stack->count == 0)
        return NULL;

    const struct frame *frame = stack_find_place(stack) ?: stack_find_outside_system(stack) ?: stack->frames;
    struct text text;
    FILE *out = text_begin(&text);

    if (frame->function)
        fputs(frame->function, out);
    else if (frame->module)
        fprintf(out, "%s+0x%" PRIx64, frame_module_name(frame), frame->offset);
    else
        fputs(frame->kind == FRAME_MANAGED ? "managed code" : "unknown code", out);
    if (frame->file)
        print_source(out, text_basename(frame->file), frame->line);
    if (frame->guessed)
        fputs(" [guessed]", out);
    return text_end(&text);
}

char *describe_command(const string_vec *command)
{
    struct text text;
    FILE *out = text_begin(&text);

    VEC_EACH (argument, command) {
        if (argument != command->items)
            fputc(' ', out);
        if (**argument && !strpbrk(*argument, SHELL_SPECIALS))
            fputs(*argument, out);
        else
            text_put_quoted(out, *argument);
    }

    AUTO_FREE char *whole = text_end(&text);
    return alloc_format("%.*s%s", COMMAND_MAX, whole, strlen(whole) > COMMAND_MAX ? "..." : "");
}

char *describe_recovery(struct recovery recovery)
{
    return alloc_format("%s %s UTC",
                        recovery.kind == RECOVERY_FINISHED ? "finished by itself at"
                                                           : "had moved on by",
                        duration_format_date(recovery.time, DATE_FOR_PEOPLE).text);
}

char *describe_job_id(const struct job_identity *job)
{
    return job->id ? alloc_format("%s%s%s", job->id, job->task ? "." : "", job->task ?: "") : NULL;
}

char *describe_job_as_scheduler(const struct job_identity *job)
{
    if (job->id && job->task && text_matches(job->scheduler, "slurm"))
        return alloc_format("%s_%s", job->id, job->task);
    if (job->id && job->task && text_matches(job->scheduler, "lsf|pbs"))
        return alloc_format("%s[%s]", job->id, job->task);
    return describe_job_id(job);
}

static char *describe_device(const struct device *device)
{
    const struct {
        const char *name;
        int value;
        const char *unit;
    } figures[] = {
        { "kernels ", device->kernel_time, "%" },
        { "memory ", device->memory_time, "%" },
        { "cores ", device->cores, "%" },
        { "arithmetic ", device->arithmetic, "%" },
        { "", device->watts, " W" },
    };
    struct text text;
    FILE *out = text_begin(&text);
    bool is_read = false;

    fprintf(out, "GPU %d%s%s", device->index, device->host ? " of " : "", device->host ?: "");
    if (device->name)
        fprintf(out, " (%s)", device->name);
    ARRAY_EACH (figure, figures) {
        if (figure->value == DEVICE_UNREAD)
            continue;
        fprintf(out, "%s %s%d%s", is_read ? "," : ":", figure->name, figure->value, figure->unit);
        is_read = true;
    }
    if (!is_read)
        fputs(": nothing could be read", out);
    if (device->is_shared)
        fputs("; shared with a process outside the job", out);
    if (device->age > RECENT_READING)
        fprintf(out, "; read %s earlier", duration_format(device->age).text);
    return text_end(&text);
}

string_vec describe_devices(const struct snapshot *snapshot)
{
    AUTO_VEC device_vec devices = job_devices_list(snapshot);
    string_vec lines = { 0 };

    for (size_t i = 0; i < devices.count && i < FEW_DEVICES; i++)
        VEC_PUSH(&lines, describe_device(&devices.items[i]));
    if (devices.count > FEW_DEVICES)
        VEC_PUSH(&lines,
                 alloc_format("and %zu more, which are in the JSON", devices.count - FEW_DEVICES));
    return lines;
}
