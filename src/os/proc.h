/* Files under /proc that describe a process without touching its memory or its file systems. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "model/report.h"

/* These take a path relative to the directory `dir` (or AT_FDCWD), and set errno on failure. */

/* Reads the start of a file into `buffer`, with a terminating NUL. Returns its length, or -1. */
ssize_t proc_read(int dir, char *buffer, size_t size, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* A whole file, or a link's target. The caller owns the result, which is NULL on failure. */
char *proc_slurp(int dir, size_t *length, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
char *proc_slurp_fd(int fd, size_t *length);
char *proc_link(int dir, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The inode of the socket that a thread has open as `fd`; 0 if that is no socket. */
uint64_t proc_socket_inode(pid_t tid, int fd);

/* Appends a directory's numeric entries (pids, tids or descriptors) in ascending order. */
bool proc_list(int dir, pid_vec *numbers, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* In lines of "Key: value", the value after `key`, which includes its colon; or NULL. */
const char *proc_field(const char *text, const char *key);

/* The same as a number; 0 if the key is missing. */
uint64_t proc_number(const char *text, const char *key, int base);

/* /proc/PID/status, which the caller owns, or NULL; and one number of it, or 0. */
char *proc_status(pid_t pid);
uint64_t proc_status_number(pid_t pid, const char *key, int base);

struct proc_stat {
    char name[NAME_SIZE];
    char state;
    pid_t ppid, session;
    dev_t terminal;                    /* its controlling one, or 0 */
    uint64_t reaped_faults;            /* grows whenever a child is reaped */
    uint64_t user_ticks, system_ticks; /* in clock ticks */
    uint64_t threads;
    uint64_t start_time; /* in clock ticks since boot: with the pid, it identifies a process */
    bool is_forked;      /* it has called no exec since it was made */
    bool is_kernels;     /* a thread that io_uring has started, which never runs the program */
    bool is_32_bit;      /* false if it has exited, or may not be read */
};

bool proc_parse_stat(const char *text, struct proc_stat *stat);

/* Reads /proc/PID/task/TID/stat, which unlike the process's own does not add up all threads. */
bool proc_read_stat(pid_t pid, pid_t tid, struct proc_stat *stat);

/* The main thread's state, such as 'T'; 'X' if it cannot be read. */
char proc_state(pid_t pid);

/* The CPU time of all its threads, which moves whenever one runs; or -1. It opens no file. */
duration proc_cpu_time(pid_t pid);

/* For sorting and searching a pid_vec, or structs that start with a pid. */
int proc_compare_pids(const void *a, const void *b);

/* For a path that a job has chosen, where a FIFO or a device must not be opened. Or -1. */
int proc_open_regular(const char *path, struct stat *status);
