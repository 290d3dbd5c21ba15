#include "record/transfer.h"

#include "record/proc.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { SYSCALL_OPCODE = 0x050f, SYSCALL_SIZE = 2, MEMORY_DEVICES = 1 };

/* The most that Linux moves in one call: see write(2). */
static const uint64_t max_transfer = 0x7ffff000;

#define REGISTER(name) offsetof(struct user_regs_struct, name)
#define IN_BUFFER REGISTER(rsi), REGISTER(rdx)
/* The kernel keeps the position, and the call does not use this register. */
#define NO_BUFFER REGISTER(r11)

/* The calls whose callers may count on a full transfer. */
static const struct pgo_transfer_call {
    unsigned number, repeat_as;
    enum { BYTES, VECTOR, MESSAGE, MESSAGES } arguments;
    enum { WRITES, RECEIVES, READS, GENERATES, COPIES, SPLICES } kind;
    size_t position, count; /* the registers of the repeat that hold them */
} calls[] = {
    {SYS_write, SYS_write, BYTES, WRITES, IN_BUFFER},
    {SYS_writev, SYS_write, VECTOR, WRITES, IN_BUFFER},
    {SYS_sendto, SYS_sendto, BYTES, WRITES, IN_BUFFER},
    {SYS_sendmsg, SYS_sendto, MESSAGE, WRITES, IN_BUFFER},
    {SYS_sendmmsg, SYS_sendmmsg, MESSAGES, WRITES, IN_BUFFER},
    {SYS_recvfrom, SYS_recvfrom, BYTES, RECEIVES, IN_BUFFER},
    {SYS_recvmsg, SYS_recvfrom, MESSAGE, RECEIVES, IN_BUFFER},
    {SYS_recvmmsg, SYS_recvmmsg, MESSAGES, RECEIVES, IN_BUFFER},
    {SYS_read, SYS_read, BYTES, READS, IN_BUFFER},
    {SYS_readv, SYS_read, VECTOR, READS, IN_BUFFER},
    {SYS_pread64, SYS_pread64, BYTES, READS, IN_BUFFER},
    {SYS_getrandom, SYS_getrandom, BYTES, GENERATES, REGISTER(rdi), REGISTER(rsi)},
    {SYS_sendfile, SYS_sendfile, BYTES, COPIES, NO_BUFFER, REGISTER(r10)},
    {SYS_copy_file_range, SYS_copy_file_range, BYTES, COPIES, NO_BUFFER, REGISTER(r8)},
    {SYS_splice, SYS_splice, BYTES, SPLICES, NO_BUFFER, REGISTER(r8)},
};

static unsigned long long *register_at(struct user_regs_struct *registers, size_t offset) {
    return (unsigned long long *)((char *)registers + offset);
}

static const struct pgo_transfer_call *find_call(uint64_t number) {
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

static bool read_vector(struct pgo_transfer *transfer, pid_t tid, uint64_t address, uint64_t count) {
    if (count > IOV_MAX)
        return false;
    PGO_RESERVE(transfer->buffers, count);
    transfer->buffers.len = count;
    return pgo_proc_peek(tid, address, transfer->buffers.at, count * sizeof(struct iovec));
}

static bool read_message(struct pgo_transfer *transfer, pid_t tid) {
    struct user_regs_struct *repeat = &transfer->repeat;
    repeat->r10 = repeat->rdx; /* the flags */
    repeat->r8 = repeat->r9 = 0;
    struct msghdr message;
    /* Control data ends a reception by design. */
    return pgo_proc_peek(tid, repeat->rsi, &message, sizeof message) &&
           !(transfer->call->kind == RECEIVES && message.msg_controllen) &&
           read_vector(transfer, tid, (uint64_t)message.msg_iov, message.msg_iovlen);
}

static bool read_buffers(struct pgo_transfer *transfer, pid_t tid) {
    const struct pgo_transfer_call *call = transfer->call;
    uint64_t position = *register_at(&transfer->outcome, call->position);
    uint64_t count = *register_at(&transfer->outcome, call->count);
    if (call->arguments == VECTOR)
        return read_vector(transfer, tid, position, count);
    if (call->arguments == MESSAGE)
        return read_message(transfer, tid);
    if (call->arguments == MESSAGES)
        count = call->kind == WRITES ? MIN((unsigned)count, IOV_MAX) : (unsigned)count;
    PGO_PUSH(transfer->buffers, (struct iovec){(void *)position, count});
    return true;
}

static bool is_stream_socket(const char *path) {
    static const char *const streams[] = {"TCP", "TCPv6", "MPTCP", "MPTCPv6", "UNIX-STREAM", NULL};
    char protocol[32] = "";
    return getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           g_strv_contains(streams, protocol);
}

static char *path_of_descriptor(pid_t tid, const struct user_regs_struct *call) {
    return g_strdup_printf("/proc/%d/fd/%d", tid, (int)call->rdi);
}

/* Whether the call would have gone on. If it was short for a reason of its own, such as O_NONBLOCK or a
 * closed peer, the repeat fails at once, as the program's next call would. */
static bool goes_on(const struct user_regs_struct *repeat, pid_t tid, const struct pgo_transfer_call *call) {
    if (call->kind == GENERATES)
        return true;
    g_autofree char *path = path_of_descriptor(tid, repeat);
    /* On a stream, the last message may have gone in part. */
    if (call->arguments == MESSAGES)
        return !is_stream_socket(path) &&
               (call->kind == WRITES || (!(repeat->r10 & MSG_WAITFORONE) && !repeat->r8 /* the timeout */));
    if (call->kind == RECEIVES)
        return (repeat->r10 & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) == MSG_WAITALL &&
               is_stream_socket(path);
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    switch (call->kind) {
    case READS: /* of /dev/zero or /dev/urandom; /dev/kmsg, minor 11, gives a record at a time */
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES && minor(file.st_rdev) < 11;
    case COPIES: /* sendfile() is content with filling a pipe */
        return !S_ISFIFO(file.st_mode);
    case SPLICES: /* what a pipe holds */
        return S_ISFIFO(file.st_mode);
    default:
        return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode);
    }
}

/* A sandbox may kill a thread for a call that its program never makes. Any allows plain reads and writes, and
 * a filter that the recorder has too is a container's, which allows all of these. */
static bool may_call(pid_t tid, const struct pgo_transfer_call *original, unsigned number) {
    if (number == original->number || number == SYS_read || number == SYS_write)
        return true;
    return pgo_proc_status(tid, "Seccomp", 10) == pgo_proc_status(getpid(), "Seccomp", 10) &&
           pgo_proc_status(tid, "Seccomp_filters", 10) == pgo_proc_status(getpid(), "Seccomp_filters", 10);
}

/* A socket raises SIGPIPE only in a call that has sent nothing, which a repeat may be. */
static void forgo_sigpipe(struct pgo_transfer *transfer, pid_t tid) {
    struct user_regs_struct *repeat = &transfer->repeat;
    if (repeat->rax == SYS_write) {
        g_autofree char *path = path_of_descriptor(tid, repeat);
        if (!is_stream_socket(path) || !may_call(tid, transfer->call, SYS_sendto))
            return;
        repeat->rax = SYS_sendto;
        repeat->r10 = repeat->r8 = repeat->r9 = 0;
    }
    repeat->r10 |= MSG_NOSIGNAL;
}

bool pgo_transfer_init(struct pgo_transfer *transfer, pid_t tid, const struct user_regs_struct *registers) {
    const struct pgo_transfer_call *call = find_call(registers->orig_rax);
    if (!call || (int64_t)registers->rax <= 0)
        return false;
    *transfer = (struct pgo_transfer){.call = call, .outcome = *registers, .repeat = *registers};
    transfer->repeat.rax = call->repeat_as;
    transfer->repeat.orig_rax = -1;
    transfer->repeat.rip -= SYSCALL_SIZE;
    if (call->kind == SPLICES)
        transfer->repeat.r9 |= SPLICE_F_NONBLOCK; /* the call would not have waited for more either */

    struct user_regs_struct next;
    uint16_t opcode; /* `int 0x80` numbers the calls differently */
    if (!read_buffers(transfer, tid) || !pgo_transfer_next(transfer, &next) || !goes_on(&next, tid, call) ||
        !pgo_proc_peek(tid, next.rip, &opcode, sizeof opcode) || opcode != SYSCALL_OPCODE ||
        !may_call(tid, call, call->repeat_as)) {
        pgo_transfer_deinit(transfer);
        return false;
    }
    if (call->kind == WRITES)
        forgo_sigpipe(transfer, tid);
    return true;
}

void pgo_transfer_deinit(struct pgo_transfer *transfer) {
    PGO_FREE(transfer->buffers);
}

bool pgo_transfer_next(const struct pgo_transfer *transfer, struct user_regs_struct *ret) {
    uint64_t done = transfer->outcome.rax, allowed = max_transfer - MIN(done, max_transfer);
    PGO_FOREACH (buffer, transfer->buffers) {
        if (done >= buffer->iov_len) {
            done -= buffer->iov_len;
            continue;
        }
        *ret = transfer->repeat;
        size_t unit = transfer->call->arguments == MESSAGES ? sizeof(struct mmsghdr) : 1;
        *register_at(ret, transfer->call->position) = (uint64_t)buffer->iov_base + done * unit;
        *register_at(ret, transfer->call->count) = MIN(buffer->iov_len - done, allowed);
        return allowed > 0;
    }
    return false;
}
