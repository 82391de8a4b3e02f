/* All the names that belong to one maker of GPUs. To add a maker, add a row in vendor.c. */
#pragma once

/* Of every row: the files that make the runtime apply, and functions that only pass a call on. */
#define VENDOR_LIBRARIES "libcuda.so*|libcudart.so*|libnccl.so*|libnvidia-ml.so*"
#define VENDOR_FUNCTIONS "libcudart_static_*|__cudart*|cuda[A-Z]*[!)]"

/* The members of a communicator that are read. */
enum member {
    MEMBER_START_MAGIC,
    MEMBER_END_MAGIC,
    MEMBER_ID,
    MEMBER_RANK,
    MEMBER_SIZE,
    MEMBER_OPERATIONS,
    MEMBER_LAUNCHED, /* an array, in the order of enum collective */
    MEMBERS,
};

/* Where a library keeps its communicators. These are exact names. */
struct registry_names {
    const char *list, *length; /* an array of pointers, some null; and an int */
    const char *function;      /* one whose source file defines the struct */
    const char *type;
    const char *members[MEMBERS];
    unsigned long long magic;
};

/* All but `registry` are patterns: see text_matches(). */
struct vendor {
    const char *driver;         /* its files */
    const char *device_files;   /* what the driver opens */
    const char *context_thread; /* a process has one of this name once it can run kernels */
    const char *context_files;  /* and maps these */
    const char *wrappers;       /* the functions by which programs call the driver */
    const char *queries;        /* the driver's calls that never wait */
    const char *slow_calls;     /* those that may keep the host busy for long */

    /* A framework's functions that wait for the GPU outside the driver: for ever, or for a time. */
    const char *endless_waits, *timed_waits;

    /* The library of collectives. */
    const char *library;
    const char *hosts;      /* other files that it may be linked into, as into the program */
    const char *entries;    /* its functions by which it is known there */
    const char *helpers;    /* what its threads run when they set up for a caller */
    const char *exchanges;  /* its functions that only talk to other ranks */
    const char *loops;      /* those that wait if they have called nothing else of it */
    const char *rendezvous; /* a framework's functions that wait for other ranks to set up */
    struct registry_names registry;
};

/* Ends with a row that has no driver. */
extern const struct vendor vendor_table[];
