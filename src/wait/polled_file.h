/* The file that a loop looks for: whether it is there, and whether anyone uses it. */
#pragma once

#include "wait/open_files.h"

/* Completes thread->polled. It asks the job's file system, and so can block for ever. */
void polled_file_read(struct open_files *files, struct thread *thread);
