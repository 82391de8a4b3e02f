#include "act/warning_mark.h"

#include <string.h>
#include <sys/param.h>

#include "act/account.h"
#include "base/alloc.h"

#define GRACE_MARK " [grace began "
#define NOTICE_MARK " [warned "

char *warning_mark_compose(bool foretells_end)
{
    return alloc_format("%s%s]", foretells_end ? GRACE_MARK : NOTICE_MARK,
                        duration_format_date(time(NULL), DATE_FOR_JSON).text);
}

/* The second in which the warning was given, or 0. The note may have a path before its mark. */
static time_t read_mark(const struct job_record *record, const char *mark)
{
    for (const char *at = record->note; at && (at = strstr(at, mark)); at++) {
        struct tm moment = { 0 };

        if (strptime(at + strlen(mark), "%FT%TZ]", &moment))
            return timegm(&moment);
    }
    return 0;
}

bool warning_mark_adopt(struct responder *responder, const struct report *report,
                        const struct finding *cause)
{
    struct actions *done = &responder->done;
    time_t grace_began = read_mark(&responder->record, GRACE_MARK);
    time_t warned = responder->policy->kill && cause->confidence >= responder->policy->kill
                        ? grace_began
                        : grace_began ?: read_mark(&responder->record, NOTICE_MARK);

    duration age = duration_since_epoch() - duration_from_timespec((struct timespec){ warned, 0 });
    if (!warned || age > responder->age + account_measure_stillness(report, cause))
        return false;
    done->action = ACTION_WARNED;
    done->warned_at = MAX(duration_now() - MAX(age - SECOND, 0), 1);
    done->warned_of = cause->fingerprint;
    done->warned_under = responder->policy->other_kinds;
    done->was_warned_of_end = grace_began;
    done->is_undelivered = false;
    done->outage = 0;
    return true;
}

bool warning_mark_is_withdrawn(const struct job_record *record)
{
    return record->note && strstr(record->note, CONTROL_PREFIX) && !read_mark(record, GRACE_MARK) &&
           !read_mark(record, NOTICE_MARK);
}
