/* A child reads an eventfd that the kernel signals when a request to an io_uring completes. */
#include <linux/io_uring.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *map(int ring, size_t size, off_t part)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part);
}

int main(void)
{
    struct io_uring_params params = { 0 };
    struct __kernel_timespec delay = { .tv_sec = 12 };
    int event = eventfd(0, 0), status;
    eventfd_t count;

    if (fork() == 0)
        return eventfd_read(event, &count) < 0;

    int ring = (int)syscall(SYS_io_uring_setup, 1, &params);
    if (ring < 0)
        return eventfd_write(event, 1); /* many containers forbid it */

    char *queue = map(ring, params.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = map(ring, sizeof *request, IORING_OFF_SQES);

    *request =
        (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT, .addr = (uintptr_t)&delay, .len = 1 };
    *(uint32_t *)(queue + params.sq_off.tail) = 1;
    return syscall(SYS_io_uring_register, ring, IORING_REGISTER_EVENTFD, &event, 1) < 0 ||
           syscall(SYS_io_uring_enter, ring, 1, 0, 0, NULL, 0) < 0 || wait(&status) < 0 ||
           status != 0;
}
