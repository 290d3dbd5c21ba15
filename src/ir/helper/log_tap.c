/* LLVM logs by calling write() on standard error, without a buffer. The dynamic linker gives libLLVM the
 * program's own write(), if that has one. A pipe would not do: LLVM would go on while the line was read. */
#include "ir/helper/log_tap.h"

#include <sys/syscall.h>
#include <unistd.h>

/* write() has no argument for it, hence the program's one mutable global. */
static struct {
    pgo_ir_log_reader *read_line;
    void *context;
    GString *line;
} tap; /* NOLINT(cppcoreguidelines-avoid-non-const-global-variables) */

void pgo_ir_tap_log(pgo_ir_log_reader *read_line, void *context) {
    tap.read_line = read_line;
    tap.context = context;
    tap.line = tap.line ?: g_string_new(NULL);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) ssize_t write(int descriptor, const void *bytes, size_t size) {
    if (descriptor != STDERR_FILENO || !tap.read_line || !size)
        return syscall(SYS_write, descriptor, bytes, size);
    GString *line = g_string_append_len(tap.line, bytes, (gssize)size);
    if (line->str[line->len - 1] == '\n') {
        if (!tap.read_line(tap.context, (struct pgo_text){line->str, line->str + line->len - 1}))
            syscall(SYS_write, descriptor, line->str, line->len);
        g_string_truncate(line, 0);
    }
    return (ssize_t)size;
}
