/* What the runtimes' files use to tell threads and waits apart. */
#include <sys/param.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/text.h"
#include "os/proc.h"
#include "runtime/runtime.h"

#define MAX_CALLER_BYTES 8192

bool runtime_program_is(const struct inspection *inspection, const char *patterns)
{
    return text_matches(text_basename(inspection->target->program), patterns);
}

const struct stack *runtime_keep_calls(const struct inspection *inspection, struct frame *calls,
                                       size_t count, const char *waiting_files)
{
    for (struct frame *call = calls; call < calls + count; call++)
        *call = (struct frame){ call->function, .file = call->file, .kind = FRAME_MANAGED,
                                .in_runtime = text_matches(call->file, waiting_files) };
    return count ? catalog_stack(inspection->snapshot->catalog,
                                 &(struct stack){ calls, .count = count })
                 : NULL;
}

bool runtime_is_called_from(const struct stack *stack, const char *functions)
{
    enum {
        NEAR = 3
    };
    const struct frame *inner = stack_find_outside_system(stack);
    const struct frame *found = stack_find_function(stack, functions);
    size_t calls = 0;

    for (const struct frame *frame = inner; inner && found && frame < found; frame++)
        calls += !frame->inlined;
    return inner && found && calls < NEAR;
}

/* A runtime's sleep can be interrupted, so the kernel shows a wait on a condition variable. */
void runtime_recognise_sleep(struct thread *thread, const char *functions)
{
    if (thread->wait.deadline != DEADLINE_APPLICATION ||
        !(stack_find_function(thread->stack, functions) ||
          stack_find_method(thread->stack, functions)))
        return;
    thread->wait.kind = WAIT_SLEEP;
    free(TAKE(thread->wait.object));
}

void runtime_set_exiting(struct process *process, enum process_phase phase, const struct thread *by)
{
    process->phase = phase;
    process->exiting_thread = by->tid;
}

/* Whether a managed thread is inside the library, and so may wait for the library's thread. */
static bool is_called_into(const struct process *process, const struct module *library,
                           bool (*is_managed)(const struct stack *stack))
{
    VEC_EACH (thread, &process->threads) {
        const struct frame *inner = stack_find_outside_system(thread->stack);

        if (inner && inner->module == library && is_managed(thread->stack))
            return true;
    }
    return false;
}

void runtime_mark_bystanders(struct process *process, bool (*is_managed)(const struct stack *stack))
{
    VEC_EACH (thread, &process->threads) {
        const struct frame *root = stack_find_root(thread->stack);

        if (root && thread->role == ROLE_APPLICATION && thread->tid != process->pid &&
            thread->tid != process->exiting_thread && !is_managed(thread->stack) &&
            !is_called_into(process, root->module, is_managed))
            thread->role = ROLE_BYSTANDER;
    }
}

void runtime_declare_spin(const struct inspection *inspection, struct thread *thread,
                          struct spin spin)
{
    struct wait wait = {
        .kind = spin.kind,
        .deadline = DEADLINE_RETRY,
        .reach = REACH_JOB,
        .call = spin.call ? alloc_string(spin.call) : NULL,
        .call_site = spin.caller ? spin.caller->offset : 0,
    };

    wait_add_holder(&wait,
                    (struct holder){ .kind = HOLDER_SHARER, .id = inspection->process->pid });
    wait_clear(&thread->wait);
    thread->wait = wait;
    thread->sample.spin_mark = spin.mark ?: 1;
}

uint64_t runtime_mark_step(uint64_t mark, const struct step *step)
{
    return hash_number(hash_number(mark, step->site->pc), step->registers.value[ARCH_SP]);
}

bool runtime_is_forked(const struct inspection *inspection)
{
    struct proc_stat stat;

    return inspection->is_shown &&
           proc_read_stat(inspection->process->pid, inspection->process->pid, &stat) &&
           stat.is_forked;
}

uint64_t runtime_mark_variables(const struct inspection *inspection, const struct trace *trace,
                                size_t frame)
{
    const struct registers *registers = &trace->steps[frame].registers;
    uint64_t sp = registers->value[ARCH_SP], mark = hash_number(HASH_START, sp);
    uint8_t frames[MAX_CALLER_BYTES];
    size_t size = MIN(sizeof frames, trace->steps[trace->count - 1].registers.value[ARCH_SP] - sp);

    for (unsigned i = 0; i < ARCH_REGISTERS; i++) {
        if ((ARCH_CALLEE_SAVED >> i & 1) && registers_have(registers, i))
            mark = hash_number(mark, registers->value[i]);
    }
    return memory_read(inspection->target->memory, sp, frames, size)
               ? hash_bytes(mark, frames, size)
               : mark;
}

uint64_t runtime_return_address(const struct trace *trace, size_t caller)
{
    for (size_t i = 0; i <= caller; i++) {
        if (trace->steps[i].guessed)
            return 0;
    }
    return trace->steps[caller].site->pc;
}

bool runtime_alarm_would_kill(const struct inspection *inspection)
{
    const char *status = inspection->target->status;
    uint64_t handled = proc_number(status, "SigCgt:", 16) | proc_number(status, "SigIgn:", 16);

    return inspection->process->pid != inspection->job->root && !(handled & SIGNAL_BIT(SIGALRM));
}

void runtime_allow_for_alarm(struct process *process)
{
    VEC_EACH (thread, &process->threads)
        thread->wait.may_time_out = true;
}
