#include "judge/crash.h"

#include <inttypes.h>
#include <signal.h>

#include "base/alloc.h"
#include "base/text.h"
#include "judge/blame.h"
#include "judge/fingerprint.h"
#include "judge/phrase.h"
#include "model/own_code.h"

#define NULL_PAGES 65536  /* nothing is mapped below vm.mmap_min_addr */
#define STACK_REACH 65536 /* how far from the stack pointer a frame's first access may be */
#define ANY_SIGNAL 0

#define CODE(signal, code, meaning)                                                                \
    {                                                                                              \
        signal, code, #code, meaning                                                               \
    }

static const struct code_words {
    int signal, code;
    const char *name, *meaning;
} code_words[] = {
    CODE(SIGSEGV, SEGV_MAPERR, "nothing is mapped at the address"),
    CODE(SIGSEGV, SEGV_ACCERR, "the mapping does not allow that access"),
    CODE(SIGSEGV, SEGV_PKUERR, "a protection key forbids that access"),
    CODE(SIGBUS, BUS_ADRALN, "the address is misaligned"),
    CODE(SIGBUS, BUS_ADRERR, "a mapped file has no data at the address"),
    CODE(SIGBUS, BUS_OBJERR, "the hardware reported an error"),
    CODE(SIGBUS, BUS_MCEERR_AR, "the memory has failed"),
    CODE(SIGBUS, BUS_MCEERR_AO, "the memory has failed"),
    CODE(SIGILL, ILL_ILLOPC, "the processor does not have this instruction"),
    CODE(SIGILL, ILL_ILLOPN, "the instruction is a trap, or the processor does not have it"),
    CODE(SIGFPE, FPE_INTDIV, "an integer division by zero, or one that overflows"),
    CODE(SIGFPE, FPE_INTOVF, "an integer overflow"),
    CODE(SIGFPE, FPE_FLTDIV, "a floating-point division by zero"),
    CODE(SIGFPE, FPE_FLTOVF, "a floating-point overflow"),
    CODE(SIGFPE, FPE_FLTUND, "a floating-point underflow"),
    CODE(SIGFPE, FPE_FLTRES, "an inexact floating-point result"),
    CODE(SIGFPE, FPE_FLTINV, "an invalid floating-point operation"),
    CODE(ANY_SIGNAL, SI_KERNEL, "a protection fault, as from a wild pointer; it has no address"),
    CODE(ANY_SIGNAL, SI_USER, "it was sent with kill"),
    CODE(ANY_SIGNAL, SI_QUEUE, "it was sent with sigqueue"),
    CODE(ANY_SIGNAL, SI_TKILL, "it was sent to the thread, as by abort or raise"),
};

static const struct code_words *find_words(const struct first_fault *fault)
{
    ARRAY_EACH (words, code_words) {
        if (words->code == fault->code &&
            (words->signal == fault->signal || words->signal == ANY_SIGNAL))
            return words;
    }
    return NULL;
}

static const char *signal_name(int signal)
{
    static const char *const names[] = { [SIGSEGV] = "SIGSEGV",
                                         [SIGBUS] = "SIGBUS",
                                         [SIGILL] = "SIGILL",
                                         [SIGFPE] = "SIGFPE",
                                         [SIGABRT] = "SIGABRT" };
    return names[signal];
}

static bool has_address(const struct first_fault *fault)
{
    return fault->code > SI_USER && fault->code != SI_KERNEL;
}

static const char *advise_on_access(const struct first_fault *fault)
{
    uint64_t address = fault->address, sp = fault->sp;

    if (has_address(fault) && fault->has_position && address == fault->pc)
        return "The thread jumped to where there is no code. Look for a null or stale function "
               "pointer in the caller, or for a buffer that overran a return address.";
    if (has_address(fault) && address < NULL_PAGES)
        return "The address suggests a null pointer. Follow it up the stack to where it was set.";
    if (has_address(fault) && address - sp + STACK_REACH < 2 * (uint64_t)STACK_REACH)
        return "The stack has probably overflowed. Look for endless recursion or a large local "
               "array; if the depth is intended, raise 'ulimit -s' or the thread's stack size.";
    return "Look for an index out of bounds or memory that was freed. The mistake may lie well "
           "before the fault: -fsanitize=address or valgrind can find it.";
}

static const char *advise(const struct first_fault *fault)
{
    int signal = fault->signal;

    if (fault->code == SI_USER || fault->code == SI_QUEUE)
        return "The signal was sent, so the stack may show only where the thread happened to be. "
               "Find out why it was sent.";
    if (fault->code <= SI_USER)
        return "The program gave up by itself. Its last lines on standard error usually say why.";
    if (signal == SIGBUS)
        return "See whether a mapped file, library or executable was cut short or rewritten while "
               "the job ran, or whether its file system, such as /dev/shm, is full.";
    if (signal == SIGILL)
        return "If it was built for another processor (-march=native), build it for this one. "
               "Otherwise it has reached a trap that the compiler put there.";
    if (signal == SIGFPE)
        return "Check the operands of the arithmetic in the innermost frame.";
    return advise_on_access(fault);
}

static void describe_fault(struct finding *finding, const struct event *event)
{
    const struct first_fault *fault = &event->fault;
    const struct code_words *words = find_words(fault);
    const char *name = signal_name(fault->signal);

    finding->crash.code = words ? alloc_string(words->name) : alloc_format("%d", fault->code);
    finding->crash.has_address = has_address(fault);
    finding->crash.address = fault->address;
    finding->advice = alloc_string(advise(fault));

    VEC_PUSH(&finding->evidence, alloc_format("%s, code %s%s%s", name, finding->crash.code,
                                              words ? ": " : "", words ? words->meaning : ""));
    if (finding->crash.has_address)
        VEC_PUSH(&finding->evidence,
                 alloc_format("the address is 0x%" PRIx64, finding->crash.address));
    else if (fault->code <= SI_USER && fault->sender != event->pid)
        VEC_PUSH(&finding->evidence, alloc_format("the sender was process %d", fault->sender));
    if (fault->was_handled)
        VEC_PUSH(&finding->evidence,
                 alloc_format("a handler caught it, and the process then died of %s",
                              signal_name(event->signal)));
}

static char *summarise(struct party culprit, int signal)
{
    struct text text;
    FILE *out = text_begin(&text);

    naming_thread_of(out, culprit);
    fprintf(out, " crashed with %s", signal_name(signal));
    if (!stack_find_own(culprit.thread->stack, 0))
        phrase_place(out, culprit.thread);
    return text_end(&text);
}

struct finding crash_finding(const struct snapshot *snapshot)
{
    const struct event *event = &snapshot->event;
    const struct process *process = snapshot_process(snapshot, event->pid);
    struct party culprit = { process, process_thread(process, event->tid) };
    int signal = event->fault.signal ?: event->signal;
    struct finding finding = {
        .kind = FINDING_CRASH,
        .confidence = CONFIDENCE_CERTAIN,
        .fingerprint = fingerprint_crash(culprit, signal),
        .summary = summarise(culprit, signal),
        .culprits = 1,
        .crash.signal = alloc_string(signal_name(signal)),
        .crash.fatal_signal = alloc_string(signal_name(event->signal)),
    };

    VEC_PUSH(&finding.threads, event->tid);
    blame_thread(&finding, culprit.thread);
    blame_lead_summary(&finding);
    if (event->fault.signal)
        describe_fault(&finding, event);
    return finding;
}
