/*
 * A program that makes 32-bit system calls, and needs no libc. It can be built for i386, x32 and
 * Arm, or for x86-64, where it uses int $0x80. The first byte of its input says what it does:
 *
 *   s  sleeps for an hour             a  waits for asynchronous I/O, which fails after any stop
 *   n  naps for 3 s, and exits        e  waits in epoll for more input, likewise
 *   c  computes                       v  waits for the child of a vfork, which sleeps
 *   x  crashes
 *
 * It prints "ready" first. If a wait fails, it exits with 1.
 */
#if defined(__arm__)
#define NUMBER(i386, x32, arm) (arm)
#elif defined(__x86_64__) && defined(__ILP32__)
#define NUMBER(i386, x32, arm) (0x40000000 + (x32))
#else
#define NUMBER(i386, x32, arm) (i386)
#endif

enum call {
    EXIT = NUMBER(1, 60, 1),
    READ = NUMBER(3, 0, 3),
    WRITE = NUMBER(4, 1, 4),
    CLONE = NUMBER(120, 56, 120),
    NANOSLEEP = NUMBER(162, 35, 162),
    IO_SETUP = NUMBER(245, 543, 243),
    IO_GETEVENTS =
        NUMBER(247, 208, 245), /* i386's is waitid on x86-64, and so looks safe to stop */
    EPOLL_CREATE = NUMBER(254, 213, 250),
    EPOLL_CTL = NUMBER(255, 233, 251),
    EPOLL_WAIT = NUMBER(256, 232, 252),
};

static long call(enum call number, long a, long b, long c, long d)
{
    long result = number;

#if defined(__arm__)
    register long r0 __asm__("r0") = a, r1 __asm__("r1") = b, r2 __asm__("r2") = c;
    register long r3 __asm__("r3") = d, r4 __asm__("r4") = 0, r7 __asm__("r7") = number;
    __asm__ volatile("svc 0" : "+r"(r0) : "r"(r1), "r"(r2), "r"(r3), "r"(r4), "r"(r7) : "memory");
    result = r0;
#elif defined(__x86_64__) && defined(__ILP32__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                     : "rcx", "r11", "memory");
#else
    __asm__ volatile("int $0x80"
                     : "+a"(result)
                     : "b"(a), "c"(b), "d"(c), "S"(d), "D"(0)
                     : "memory");
#endif
    return (int)result;
}

/* All that the kernel is pointed to is static, which keeps it within reach of 32 bits. */
static long sleep_for(int seconds)
{
    static int time[4];

    time[0] = seconds;
    return call(NANOSLEEP, (long)time, 0, 0, 0);
}

static long act(char choice)
{
    enum {
        HOUR = 3600,
        LIKE_VFORK = 0x4000 | 17 /* CLONE_VFORK | SIGCHLD */
    };
    static int event[8] = { 1 /* EPOLLIN */ }, context[2];
    static volatile int *volatile nowhere, counter;
    long epoll;

    switch (choice) {
    case 's':
        return sleep_for(HOUR);
    case 'n':
        return sleep_for(3);
    case 'a':
        call(IO_SETUP, 1, (long)context, 0, 0);
        return call(IO_GETEVENTS, context[0], 1, 1, (long)event);
    case 'e':
        epoll = call(EPOLL_CREATE, 1, 0, 0, 0);
        call(EPOLL_CTL, epoll, 1, 0, (long)event);
        return call(EPOLL_WAIT, epoll, (long)event, 1, -1);
    case 'v':
        return call(CLONE, LIKE_VFORK, 0, 0, 0) ?: sleep_for(HOUR);
    case 'x':
        return *nowhere; // NOLINT(clang-analyzer-core.NullDereference): that is the point
    default:
        for (;;)
            counter = !counter;
    }
}

void start(void);
void start(void)
{
    static char choice;

    call(READ, 0, (long)&choice, 1, 0);
    call(WRITE, 1, (long)"ready\n", sizeof "ready", 0);
    call(EXIT, act(choice) < 0, 0, 0, 0);
}
