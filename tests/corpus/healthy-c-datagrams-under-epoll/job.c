/* A child sends its parent a datagram ten times a second for 12 s. */
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    struct epoll_event event = { .events = EPOLLIN };
    int ends[2], epoll = epoll_create1(0);
    char left = 120;

    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    if (fork() == 0) {
        while (left-- > 0) {
            usleep(100000);
            send(ends[1], &left, 1, 0);
        }
        return 0;
    }
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
    while (left > 0) {
        if (epoll_wait(epoll, &event, 1, 1000) == 1)
            recv(ends[0], &left, 1, 0);
    }
    wait(NULL);
    return 0;
}
