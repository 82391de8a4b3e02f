/* Has the kernel start a thread that polls an io_uring, as libuv does, and waits. */
#include <linux/io_uring.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct io_uring_params params = { .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1 };

    puts(syscall(SYS_io_uring_setup, 4, &params) < 0 ? "ready, without a ring" : "ready");
    fflush(stdout);
    pause();
}
