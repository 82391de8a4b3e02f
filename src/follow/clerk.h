/* A thread that examines calls for the follower, which must never wait long for a job's memory. */
#pragma once

#include "follow/errand.h"

struct clerk;

/* It lasts as long as the process. NULL if no thread can be made. */
struct clerk *clerk_start(void);

/* As errand_examine(). A call that cannot be examined in good time is RISK_ALWAYS. */
struct call_facts clerk_examine(struct clerk *clerk, pid_t pid, pid_t tid, const struct call *call);
