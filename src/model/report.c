#include "model/report.h"

void report_init(struct report *report)
{
    *report = (struct report){ 0 };
    snapshot_init(&report->snapshot);
}

void report_clear(struct report *report)
{
    judgement_clear(&report->judgement);
    profile_clear(&report->profile);
    snapshot_clear(&report->snapshot);
}
