/*
 * Signal masks and dispositions, by system call. libc keeps the signals from 32 to SIGRTMIN - 1 for
 * its threads, and refuses to block, raise or reset them, but a job can be sent them and die of
 * them.
 */
#pragma once

#include <stdint.h>

typedef uint64_t signal_mask; /* as the kernel has it */

#define MASK_ALL (~(signal_mask)0)
#define MASK_OF(number) ((signal_mask)1 << ((number)-1))

/* As sigprocmask(). Returns the mask that there was. */
signal_mask mask_change(int how, signal_mask mask);

/* Ignores those of libc's signals that would be fatal, and returns them. */
signal_mask mask_ignore_reserved(void);

/* Gives these signals their default action. */
void mask_reset(signal_mask mask);
