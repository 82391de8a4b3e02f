#include "act/aftermath.h"

#include <errno.h>
#include <string.h>

#include "act/notify.h"
#include "act/owner_files.h"
#include "base/alloc.h"

bool aftermath_save_output(struct aftermath *aftermath, const struct responder *responder,
                           const struct report *report)
{
    const struct job_record *record = &responder->record;
    AUTO_FREE char *copies = NULL;
    bool is_found = record->emptied.count == 0;

    VEC_EACH (path, &record->emptied) {
        responder_allow(responder, PROGRAM_LIMIT);

        char *copy = owner_files_copy(responder, *path, record->requeues);
        if (!copy && errno != ENOENT && errno != EINVAL) {
            notify_say(responder, report,
                       "not requeued: that would empty %s, which cannot be copied: %s", *path,
                       strerror(errno));
            return false;
        }
        is_found |= copy || errno == EINVAL;
        if (!copy)
            continue;
        alloc_replace(&copies, alloc_format("%s%s%s", copies ?: "", copies ? " and " : "", copy));
        alloc_replace(&aftermath->copy, copy);
    }
    if (!is_found)
        notify_say(responder, report, "not requeued: that would empty %s, which is not found here",
                   *record->emptied.items);
    if (copies)
        alloc_replace(&aftermath->line, alloc_format("this run's output is kept in %s", copies));
    return is_found;
}

void aftermath_hold_dependants(struct aftermath *aftermath, const struct responder *responder,
                               const struct report *report)
{
    const struct job_record *record = &responder->record;

    if (record->state != RECORD_RUNNING || !record->scheduler->commands->hold_dependants)
        return;
    responder_allow(responder, 4 * PROGRAM_LIMIT);

    const struct control_commands *commands = record->scheduler->commands;
    AUTO_FREE char *ids = NULL;
    AUTO_FREE char *failure = commands->hold_dependants(responder->control, record, &ids);
    if (failure) {
        notify_say(responder, report, "cannot hold the jobs that wait for it: %s", failure);
        alloc_replace(&aftermath->line,
                      alloc_format("the jobs that wait for it could not be held, and may now start "
                                   "as if it had succeeded: %s",
                                   ids ?: "their ids are not known"));
    } else if (ids) {
        alloc_replace(
            &aftermath->line,
            alloc_format("the jobs that wait for it are held, or they would start as if it "
                         "had succeeded; to let them, run: %s %s",
                         commands->release, ids));
    }
}

void aftermath_clear(struct aftermath *aftermath)
{
    alloc_replace(&aftermath->line, NULL);
    alloc_replace(&aftermath->copy, NULL);
}
