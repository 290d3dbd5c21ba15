/* Preloaded, this kills its own process in the middle of the second write(). */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
ssize_t write(int fd, const void *bytes, size_t size) {
    static int calls;
    if (++calls < 2)
        return syscall(SYS_write, fd, bytes, size);
    syscall(SYS_write, fd, bytes, size / 2);
    return raise(SIGKILL);
}
