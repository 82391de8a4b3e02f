/* floor PID: the least that a sampler must ask of the kernel, and nothing more. For each
 * thread it reads stat, syscall and schedstat and copies the top page of the stack. */
#include <dirent.h>
#include <err.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

/* The text lasts until the next call. */
static char *slurp(DIR *tasks, const char *tid, const char *file)
{
    static char text[1024];
    char path[300];
    snprintf(path, sizeof path, "%s/%s", tid, file);
    int fd = openat(dirfd(tasks), path, O_RDONLY);
    ssize_t length = read(fd, text, sizeof text - 1);
    text[length > 0 ? length : 0] = '\0';
    close(fd);
    return text;
}

/* The line of a blocked thread ends with sp and pc. */
static bool copy_stack(pid_t pid, char *syscall_line)
{
    static char page[4096];
    char *pc = strrchr(syscall_line, ' ');
    if (!pc)
        return false;
    *pc = '\0';
    unsigned long sp = strtoul(strrchr(syscall_line, ' '), NULL, 16);
    struct iovec here = { page, sizeof page };
    struct iovec there = { (void *)sp, sizeof page };
    return process_vm_readv(pid, &here, 1, &there, 1, 0) > 0;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: floor PID");
    char path[64];
    snprintf(path, sizeof path, "/proc/%s/task", argv[1]);
    DIR *tasks = opendir(path);
    if (!tasks)
        err(2, "%s", path);

    pid_t pid = (pid_t)strtol(argv[1], NULL, 10);
    long copied = 0;
    for (struct dirent *task; (task = readdir(tasks));) {
        if (task->d_name[0] == '.')
            continue;
        slurp(tasks, task->d_name, "stat");
        copied += copy_stack(pid, slurp(tasks, task->d_name, "syscall"));
        slurp(tasks, task->d_name, "schedstat");
    }
    closedir(tasks);
    printf("%ld stacks\n", copied);
    return copied == 0;
}
