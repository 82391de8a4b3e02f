#include "runtime/go/goframes.h"

#include <sys/param.h>

#include "base/text.h"
#include "stack/candidate.h"

/* A signal's handler makes it look as if the interrupted instruction had called these. */
#define INJECTED_FUNCTIONS "runtime.asyncPreempt|runtime.sigpanic*"

/* These run on the thread's own stack, and leave the frame pointer on the goroutine's. */
#define LEAVING_FUNCTIONS                                                                          \
    "time.now|runtime.nanotime1|runtime.walltime*|runtime.systemstack|runtime.asmcgocall"
#define MAX_SKIPPED_WORDS 128

static const struct goplace *place_of(struct gomodule *module, const struct site *site,
                                      bool was_interrupted)
{
    return gocode_place(module, site->pc - (site->is_return && !was_interrupted));
}

const struct stack *goframes_of_trace(struct gomodule *module, struct code *code,
                                      const struct trace *trace)
{
    struct frame frames[STACK_MAX_FRAMES + GO_MAX_INLINED];
    size_t count = 0, steps = 0;

    for (; steps < trace->count && count < STACK_MAX_FRAMES; steps++) {
        const struct step *step = &trace->steps[steps];
        const struct image *image = images_at(&code->images, step->site->pc);
        const struct goplace *place =
            place_of(module, step->site,
                     count > 0 && text_matches(frames[count - 1].function, INJECTED_FUNCTIONS));

        if (!place || !image || step->site->is_signal_return) {
            frames[count] = code_frame(code, step->site);
            frames[count++].guessed = step->guessed;
            continue;
        }
        for (size_t i = 0; i < place->count; i++, count++) {
            frames[count] = place->frames[i];
            frames[count].module = image->module;
            frames[count].offset = step->site->pc - image->bias;
            frames[count].guessed = step->guessed;
        }
    }

    bool is_cut = steps < trace->count || count > STACK_MAX_FRAMES;
    return catalog_stack(module->catalog,
                         &(struct stack){ frames, MIN(count, STACK_MAX_FRAMES),
                                          trace->complete && !is_cut, trace->truncated || is_cut });
}

static void trace_from(const struct gomodule *module, struct code *code, struct goposition at,
                       struct trace *trace)
{
    struct registers registers = { 0 };

    /* It is a return address, unless the goroutine has yet to start. */
    bool is_entry = gocode_function(module, at.pc - 1) != gocode_function(module, at.pc);
    registers_set(&registers, ARCH_PC, at.pc - !is_entry);
    registers_set(&registers, ARCH_SP, at.sp);
    unwind_trace(code, registers, trace);
}

const struct stack *goframes_at(struct gomodule *module, struct code *code, struct goposition at)
{
    struct trace trace;

    trace_from(module, code, at, &trace);
    return goframes_of_trace(module, code, &trace);
}

bool goframes_are_standard(struct gomodule *module, struct code *code, struct goposition at)
{
    struct trace trace;

    trace_from(module, code, at, &trace);
    for (size_t i = 0; i < trace.count; i++) {
        const struct goplace *place = place_of(module, trace.steps[i].site, false);

        if (!place || !place->is_standard || trace.steps[i].guessed)
            return false;
    }
    return trace.complete;
}

uint64_t goframes_find_left_stack(const struct stack *stack, const struct trace *trace)
{
    const struct registers *last = trace->count ? &trace->steps[trace->count - 1].registers : NULL;

    return last && stack->count && registers_have(last, ARCH_FP) &&
                   text_matches(stack->frames[stack->count - 1].function, LEAVING_FUNCTIONS)
               ? last->value[ARCH_FP]
               : 0;
}

/* No capture has that stack. Its innermost words may be another call's by now, and are skipped. */
const struct stack *goframes_from(struct gomodule *module, struct code *code, uint64_t left)
{
    for (uint64_t slot = left + WORD; slot <= left + MAX_SKIPPED_WORDS * WORD; slot += WORD) {
        struct goposition at = { .pc = candidate_at(code, slot), .sp = slot + WORD };
        uint64_t callee;

        if (at.pc < module->text || at.pc >= module->text_end ||
            candidate_call(code, at.pc, &callee) == SITE_NONE)
            continue;

        const struct stack *stack = goframes_at(module, code, at);
        if (stack->truncated ||
            (stack->complete &&
             text_matches(stack->frames[stack->count - 1].function, "runtime.goexit")))
            return stack;
    }
    return NULL;
}
