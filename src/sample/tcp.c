#include "sample/tcp.h"

#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define REPLY_SIZE 32768

/* ESTABLISHED, FIN_WAIT1, FIN_WAIT2 and CLOSE_WAIT. Their header conflicts with <linux/tcp.h>. */
#define STATES_WITH_DATA (1U << 1 | 1U << 4 | 1U << 5 | 1U << 8)
#define CONTROL_BYTES 3 /* a SYN and each side's FIN count as one byte each */

static void add_connection(struct tcp_totals *totals, struct nlmsghdr *header)
{
    struct inet_diag_msg *socket = NLMSG_DATA(header);
    ssize_t left = (ssize_t)header->nlmsg_len - (ssize_t)NLMSG_LENGTH(sizeof *socket);
    struct tcp_info info = { 0 };

    for (struct rtattr *at = (void *)(socket + 1); RTA_OK(at, left); at = RTA_NEXT(at, left)) {
        if (at->rta_type != INET_DIAG_INFO)
            continue;
        memcpy(&info, RTA_DATA(at), MIN(sizeof info, RTA_PAYLOAD(at)));

        /* What waits in the queues has been sent by the program, but not yet received by it. */
        uint64_t bytes = info.tcpi_bytes_acked + socket->idiag_wqueue + info.tcpi_bytes_received -
                         socket->idiag_rqueue;
        VEC_PUSH(&totals->connections,
                 (struct tcp_total){ socket->idiag_inode, bytes > CONTROL_BYTES ? bytes : 0,
                                     info.tcpi_last_data_recv * MILLISECOND,
                                     info.tcpi_last_data_sent * MILLISECOND });
    }
}

static void read_family(struct tcp_totals *totals, uint8_t family)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } request = {
        { .nlmsg_len = sizeof request,
          .nlmsg_type = SOCK_DIAG_BY_FAMILY,
          .nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP },
        { .sdiag_family = family,
          .sdiag_protocol = IPPROTO_TCP,
          .idiag_ext = 1 << (INET_DIAG_INFO - 1),
          .idiag_states = STATES_WITH_DATA },
    };
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    AUTO_FREE struct nlmsghdr *reply = alloc_zeroed(1, REPLY_SIZE);

    if (kernel < 0 || send(kernel, &request, sizeof request, 0) < 0)
        return;
    for (ssize_t left; (left = recv(kernel, reply, REPLY_SIZE, MSG_DONTWAIT)) > 0;) {
        for (struct nlmsghdr *at = reply; NLMSG_OK(at, left); at = NLMSG_NEXT(at, left)) {
            if (at->nlmsg_type != SOCK_DIAG_BY_FAMILY)
                return;
            add_connection(totals, at);
        }
    }
}

static int compare_inodes(const void *a, const void *b)
{
    return COMPARE(((const struct tcp_total *)a)->inode, ((const struct tcp_total *)b)->inode);
}

struct tcp_total tcp_totals_find(struct tcp_totals *totals, uint64_t inode)
{
    if (!totals->is_read) {
        read_family(totals, AF_INET);
        read_family(totals, AF_INET6);
        VEC_SORT(&totals->connections, compare_inodes);
        totals->is_read = true;
    }

    const struct tcp_total *total =
        VEC_FIND(&totals->connections, &(struct tcp_total){ .inode = inode }, compare_inodes);
    return total ? *total : (struct tcp_total){ 0 };
}

void tcp_totals_clear(struct tcp_totals *totals)
{
    VEC_FREE(&totals->connections);
}
