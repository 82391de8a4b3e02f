/* A ring in the program's own memory (IORING_SETUP_NO_MMAP, Linux 6.5; liburing's
 * io_uring_queue_init_mem). */
#include <linux/io_uring.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    char *rings = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct io_uring_sqe *sqes =
        mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct io_uring_params p = { .flags = 1U << 14 };
    struct __kernel_timespec delay = { 12, 0 };
    uint64_t count;

    /* user_addr is the last member of each, and has another name in older headers. */
    memcpy((char *)(&p.sq_off + 1) - 8, &sqes, 8);
    memcpy((char *)(&p.cq_off + 1) - 8, &rings, 8);
    int ring = (int)syscall(SYS_io_uring_setup, 4, &p), event = eventfd(0, 0);
    if (ring < 0 || syscall(SYS_io_uring_register, ring, IORING_REGISTER_EVENTFD, &event, 1) < 0)
        return 0; /* older kernels lack it, and many containers forbid it */
    sqes[0] =
        (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&delay, .len = 1 };
    __atomic_store_n((unsigned *)(rings + p.sq_off.tail), 1, __ATOMIC_RELEASE);
    syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0);
    while (read(event, &count, sizeof count) < 0)
        continue;
    return 0;
}
