#include "record/transfer.h"

#include "record/proc.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

enum { SYSCALL_OPCODE = 0x050f, SYSCALL_SIZE = 2, MEMORY_DEVICES = 1 };

/* The most that Linux moves in one call: see write(2). */
static const uint64_t max_transfer = 0x7ffff000;

/* The calls whose callers may count on a full transfer. */
static const struct call {
    unsigned number, repeat_as;
    enum { BUFFER, VECTOR, MESSAGE, BARE_BUFFER } arguments;
    enum { WRITES, RECEIVES, READS, GENERATES } kind;
} calls[] = {
    {SYS_write, SYS_write, BUFFER, WRITES},
    {SYS_writev, SYS_write, VECTOR, WRITES},
    {SYS_sendto, SYS_sendto, BUFFER, WRITES},
    {SYS_sendmsg, SYS_sendto, MESSAGE, WRITES},
    {SYS_recvfrom, SYS_recvfrom, BUFFER, RECEIVES},
    {SYS_recvmsg, SYS_recvfrom, MESSAGE, RECEIVES},
    {SYS_read, SYS_read, BUFFER, READS},
    {SYS_readv, SYS_read, VECTOR, READS},
    {SYS_pread64, SYS_pread64, BUFFER, READS},
    {SYS_getrandom, SYS_getrandom, BARE_BUFFER, GENERATES},
};

static const struct call *find_call(uint64_t number) {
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

static bool read_message(struct pgo_transfer *transfer, pid_t tid, const struct call *call) {
    struct user_regs_struct *repeat = &transfer->repeat;
    repeat->r10 = repeat->rdx; /* the flags */
    repeat->r8 = repeat->r9 = 0;
    struct msghdr message;
    /* Control data ends a reception by design. */
    return pgo_proc_peek(tid, repeat->rsi, &message, sizeof message) &&
           !(call->kind == RECEIVES && message.msg_controllen) &&
           read_vector(transfer, tid, (uint64_t)message.msg_iov, message.msg_iovlen);
}

static bool read_buffers(struct pgo_transfer *transfer, pid_t tid, const struct call *call) {
    const struct user_regs_struct *made = &transfer->outcome;
    if (call->arguments == VECTOR)
        return read_vector(transfer, tid, made->rsi, made->rdx);
    if (call->arguments == MESSAGE)
        return read_message(transfer, tid, call);
    PGO_PUSH(transfer->buffers, transfer->has_descriptor ? (struct iovec){(void *)made->rsi, made->rdx}
                                                         : (struct iovec){(void *)made->rdi, made->rsi});
    return true;
}

static bool is_stream_socket(const char *path) {
    static const char *const streams[] = {"TCP", "TCPv6", "MPTCP", "MPTCPv6", "UNIX-STREAM", NULL};
    char protocol[32] = "";
    return getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1) > 0 &&
           g_strv_contains(streams, protocol);
}

/* Whether the call would have gone on. If it was short for a reason of its own, such as O_NONBLOCK or a
 * closed peer, the repeat fails at once and changes nothing. */
static bool goes_on(const struct user_regs_struct *repeat, pid_t tid, const struct call *call) {
    if (call->kind == GENERATES)
        return true;
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", tid, (int)repeat->rdi);
    if (call->kind == RECEIVES)
        return (repeat->r10 & (MSG_WAITALL | MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)) == MSG_WAITALL &&
               is_stream_socket(path);
    struct stat file;
    if (stat(path, &file) != 0)
        return false;
    if (call->kind == READS) /* of /dev/zero or /dev/urandom; /dev/kmsg, minor 11, gives a record at a time */
        return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES && minor(file.st_rdev) < 11;
    return S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || S_ISCHR(file.st_mode);
}

bool pgo_transfer_init(struct pgo_transfer *transfer, pid_t tid, const struct user_regs_struct *registers) {
    const struct call *call = find_call(registers->orig_rax);
    if (!call || (int64_t)registers->rax <= 0)
        return false;
    *transfer = (struct pgo_transfer){*registers, *registers, {0}, call->arguments != BARE_BUFFER};
    transfer->repeat.rax = call->repeat_as;
    transfer->repeat.orig_rax = -1;
    transfer->repeat.rip -= SYSCALL_SIZE;

    struct user_regs_struct next;
    uint16_t opcode; /* `int 0x80` numbers the calls differently */
    if (read_buffers(transfer, tid, call) && pgo_transfer_next(transfer, &next) &&
        goes_on(&next, tid, call) && pgo_proc_peek(tid, next.rip, &opcode, sizeof opcode) &&
        opcode == SYSCALL_OPCODE)
        return true;
    pgo_transfer_deinit(transfer);
    return false;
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
        *(transfer->has_descriptor ? &ret->rsi : &ret->rdi) = (uint64_t)buffer->iov_base + done;
        *(transfer->has_descriptor ? &ret->rdx : &ret->rsi) = MIN(buffer->iov_len - done, allowed);
        return allowed > 0;
    }
    return false;
}
