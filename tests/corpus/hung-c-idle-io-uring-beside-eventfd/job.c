/* Awaits the completion of a request that it never made. */
#include <linux/io_uring.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void)
{
    struct io_uring_params params = { 0 };
    int event = eventfd(0, 0), ring = (int)syscall(SYS_io_uring_setup, 1, &params);
    eventfd_t count;

    syscall(SYS_io_uring_register, ring, IORING_REGISTER_EVENTFD, &event, 1);
    return eventfd_read(event, &count);
}
