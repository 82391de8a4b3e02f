#include "worker/examination.h"

#include "base/alloc.h"
#include "worker/credentials.h"

static void wire_job(struct wire *wire, struct job *job)
{
    WIRE(wire, job->extent, JOB_FOREST);
    WIRE(wire, job->root, INT32_MAX);
    WIRE_LENGTH(wire, &job->inherited, WIRE_MAX_ITEMS);
    VEC_EACH (file, &job->inherited) {
        WIRE(wire, file->device, UINT64_MAX);
        WIRE(wire, file->inode, UINT64_MAX);
    }
    WIRE_LENGTH(wire, &job->leads, WIRE_MAX_ITEMS);
    VEC_EACH (lead, &job->leads)
        WIRE(wire, *lead, INT32_MAX);
    WIRE_LENGTH(wire, &job->proxies, WIRE_MAX_ITEMS);
    VEC_EACH (proxy, &job->proxies) {
        WIRE(wire, proxy->pid, INT32_MAX);
        WIRE(wire, proxy->lead, INT32_MAX);
    }
}

static void wire_registers(struct wire *wire, struct registers *registers)
{
    WIRE(wire, registers->known, UINT64_MAX);
    for (unsigned i = 0; i < ARCH_REGISTERS; i++) {
        if (registers_have(registers, i))
            WIRE(wire, registers->value[i], UINT64_MAX);
        else if (wire->reading)
            registers->value[i] = 0;
    }
}

static void wire_crash(struct wire *wire, struct crashed_process *crashed)
{
    WIRE(wire, crashed->culprit, INT32_MAX);
    WIRE_LENGTH(wire, &crashed->faults, WIRE_MAX_ITEMS);
    VEC_EACH (fault, &crashed->faults)
        wire_registers(wire, &fault->registers);
    WIRE_LENGTH(wire, &crashed->threads, WIRE_MAX_ITEMS);
    VEC_EACH (thread, &crashed->threads) {
        WIRE(wire, thread->tid, INT32_MAX);
        wire_registers(wire, &thread->registers);
    }
}

static void wire_target(struct wire *wire, struct target *target, const struct snapshot *snapshot)
{
    pid_t pid =
        (pid_t)wire_number(wire, target->process ? (uint64_t)target->process->pid : 0, INT32_MAX);
    struct process *process = target->process = snapshot_process(snapshot, pid);

    if (!process) {
        wire->broken = true;
        return;
    }
    WIRE(wire, target->tid, INT32_MAX);
    wire_string(wire, &target->status, CREDENTIALS_MAX_STATUS);
    wire_value(wire, &process_type, process, TO_WORKER);
    VEC_EACH (thread, &process->threads)
        wire_value(wire, &thread_type, thread, TO_WORKER);
}

static void wire_rule(struct wire *wire, struct rule *rule)
{
    wire_string(wire, &rule->name, WIRE_MAX_STRING);
    ARRAY_EACH (value, rule->keys)
        wire_string(wire, value, WIRE_MAX_STRING);
    wire_bytes(wire, &rule->first, sizeof rule->first);
    wire_bytes(wire, &rule->last, sizeof rule->last);
    wire_value(wire, &note_type, &rule->note, TO_WORKER);
}

/* A worker is the same program, so a built-in rule needs only its number. */
static void wire_rules(struct wire *wire, rule_vec *rules)
{
    WIRE_LENGTH(wire, rules, WIRE_MAX_ITEMS);
    VEC_EACH (rule, rules) {
        size_t number =
            rule_is_built_in(*rule) ? (size_t)(*rule - built_in_rules) : built_in_rule_count;

        WIRE(wire, number, built_in_rule_count);
        if (number < built_in_rule_count)
            *rule = &built_in_rules[number];
        else
            wire_rule(wire, (struct rule *)(*rule = *rule ?: alloc_zeroed(1, sizeof **rule)));
    }
}

/* The casts are for reading, where the job and the crash are the worker's own. */
static void wire_examination(struct wire *wire, struct examination *examination)
{
    struct snapshot *snapshot = examination->snapshot;

    WIRE(wire, examination->plan.depth, DEPTH_CONFIRM);
    WIRE(wire, examination->plan.job_is_busy, true);
    WIRE(wire, examination->plan.job_is_still, true);
    WIRE(wire, snapshot->history.patience, INT64_MAX);
    WIRE(wire, snapshot->history.looks, UINT64_MAX);
    WIRE(wire, examination->stop, STOP_ALWAYS);
    WIRE(wire, examination->lines, true);
    WIRE(wire, examination->exit_of, INT32_MAX);
    WIRE(wire, examination->locals, true);
    WIRE(wire, examination->only_own_lines, true);
    WIRE(wire, examination->wants_command, true);
    WIRE(wire, examination->avoid_files, true);
    wire_name(wire, &examination->debuginfod);
    wire_rules(wire, &examination->rules);
    wire_job(wire, (struct job *)examination->job);
    if (wire_number(wire, examination->crashed != NULL, true) && !examination->crashed)
        examination->crashed = alloc_zeroed(1, sizeof *examination->crashed);
    if (examination->crashed)
        wire_crash(wire, (struct crashed_process *)examination->crashed);
    WIRE_LENGTH(wire, &snapshot->processes, WIRE_MAX_ITEMS);
    VEC_EACH (process, &snapshot->processes)
        wire_value(wire, &process_type, process, IN_ROSTER);
}

void examination_wire_targets(struct wire *wire, struct examination *examination)
{
    WIRE_LENGTH(wire, &examination->targets, WIRE_MAX_ITEMS);
    VEC_EACH (target, &examination->targets)
        wire_target(wire, target, examination->snapshot);
}

void examination_write(struct wire *wire, struct examination *examination)
{
    examination->wants_command = examination->snapshot->job.command.count == 0;
    wire_examination(wire, examination);
}

void examination_read(struct wire *wire, struct examination *examination, struct job *job,
                      struct snapshot *snapshot)
{
    *examination = (struct examination){ .snapshot = snapshot, .job = job };
    *job = (struct job){ 0 };
    *snapshot = (struct snapshot){ .catalog = catalog_share(wire->catalog) };
    wire_examination(wire, examination);
}

enum stack_gap examination_wire_capture(struct wire *wire, enum stack_gap gap,
                                        struct thread *thread, struct capture *capture)
{
    WIRE(wire, gap, stack_gap_names.count - 1);
    wire_value(wire, &thread_type, thread, IN_CAPTURE);
    wire_registers(wire, &capture->registers);
    WIRE(wire, capture->stack_address, UINT64_MAX);
    WIRE(wire, capture->stack_size, sizeof capture->stack);
    wire_bytes(wire, capture->stack, capture->stack_size);
    return gap;
}
