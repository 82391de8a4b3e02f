/* Which of a thread's faults began its crash. The others were handled, or came of handling it. */
#pragma once

#include "sample/crashed.h"
#include "stack/unwind.h"

/*
 * Unwinds a thread of the dying process: the culprit from the original fault, whose index goes to
 * thread->sample.fault, and any other from where it ended.
 */
enum stack_gap first_fault_trace(const struct crashed_process *crashed, struct code *code,
                                 struct thread *thread, struct trace *trace);
