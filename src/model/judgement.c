#include "model/judgement.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/fields.h"

const struct names verdict_names = NAMES(
    [VERDICT_UNKNOWN] = "unknown", [VERDICT_WORKING] = "working", [VERDICT_WAITING] = "waiting",
    [VERDICT_SUSPECT] = "suspect", [VERDICT_HUNG] = "hung", [VERDICT_CRASHED] = "crashed");

const struct names confidence_names =
    NAMES([CONFIDENCE_POSSIBLE] = "possible", [CONFIDENCE_LIKELY] = "likely",
          [CONFIDENCE_CERTAIN] = "certain");

const struct names finding_kind_names = NAMES(
    [FINDING_STOPPED] = "stopped", [FINDING_IO_STALL] = "io_stall",
    [FINDING_CRASH_HANDLER_HANG] = "crash_handler_hang",
    [FINDING_FINALIZER_HANG] = "finalizer_hang", [FINDING_MPI_STALL] = "mpi_stall",
    [FINDING_COLLECTIVE_STALL] = "collective_stall", [FINDING_DEVICE_STALL] = "device_stall",
    [FINDING_ABANDONED_LOCK] = "abandoned_lock", [FINDING_PIPE_DEADLOCK] = "pipe_deadlock",
    [FINDING_LOCK_CYCLE] = "lock_cycle", [FINDING_SHUTDOWN_HANG] = "shutdown_hang",
    [FINDING_ALL_BLOCKED] = "all_blocked", [FINDING_NO_PROGRESS] = "no_progress",
    [FINDING_CRASH] = "crash", [FINDING_TIMEOUT] = "timeout", [FINDING_TERMINATED] = "terminated",
    [FINDING_LEFTOVER] = "leftover", [FINDING_UNKNOWN] = "unknown");

enum verdict verdict_for(enum confidence confidence)
{
    return confidence > CONFIDENCE_POSSIBLE ? VERDICT_HUNG : VERDICT_SUSPECT;
}

bool finding_is_hang(const struct finding *finding)
{
    return finding->kind < FINDING_CRASH;
}

const char *finding_kind_name(const struct finding *finding)
{
    return finding->later_kind ?: finding_kind_names.items[finding->kind];
}

const string_vec *finding_context(const struct finding *finding)
{
    return finding->context.count > 0 ? &finding->context : &finding->evidence;
}

const char *finding_doubt(const struct finding *finding)
{
    const string_vec *evidence = &finding->evidence;
    const char *last = evidence->count > 0 ? evidence->items[evidence->count - 1] : "";

    return text_starts_with(last, DOUBT) ? last : NULL;
}

void finding_clear(struct finding *finding)
{
    type_release(&finding_type, finding);
}

void finding_copy_blame(struct finding *to, const struct finding *from)
{
    VEC_EACH (place, &from->blame)
        VEC_PUSH(&to->blame, place_copy(place));
}

struct finding finding_copy_words(const struct finding *finding)
{
    struct finding copy = *finding;

    copy.threads = (pid_vec){ 0 };
    copy.culprits = 0;
    type_unshare(&finding_type, &copy);
    return copy;
}

struct judgement judgement_copy(const struct judgement *judgement)
{
    struct judgement copy = { .verdict = judgement->verdict, .quiet_for = judgement->quiet_for };

    VEC_EACH (finding, &judgement->findings)
        type_unshare(&finding_type, VEC_PUSH(&copy.findings, *finding));
    return copy;
}

void judgement_clear(struct judgement *judgement)
{
    VEC_EACH (finding, &judgement->findings)
        finding_clear(finding);
    VEC_FREE(&judgement->findings);
    *judgement = (struct judgement){ 0 };
}
