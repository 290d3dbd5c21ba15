/* What pgokit and its helper program, pgokit-ir, say to each other.
 *
 * `pgokit-ir PGO_IR_RUN COMMAND ARGUMENT...` does what `pgokit COMMAND ARGUMENT...` was asked to.
 * `pgokit-ir PGO_IR_DESCRIBE KEYS MODULE` prints a description.
 * `pgokit-ir PGO_IR_VALIDATE MODULE` only reads and verifies.
 * If any of them ends with PGO_IR_REFUSED, a refusal closes its standard error.
 *
 *     refusal     PGO_IR_REFUSAL_MARK message remedy
 *     description count function... body...
 *     function    name presence line checksum
 *     body        count block...
 *     block       count successor... count mark...
 *     mark        function copy line_offset discriminator kind line column [callee, if kind is a direct call]
 *
 * Functions and blocks are referred to by index. A string is its length and its bytes. A number is sent as
 * the ULEB128 of one more than itself, so that the answer holds no NUL and travels as a C string. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

#include <signal.h>

/* These change with the format, so that a helper from another build refuses to answer. */
#define PGO_IR_DESCRIBE "describe-2"
#define PGO_IR_RUN "run-1"
#define PGO_IR_VALIDATE "validate-1"

#define PGO_IR_REFUSAL_MARK "\npgokit-ir refuses: "

/* The values of KEYS. */
#define PGO_IR_LINES "lines"
#define PGO_IR_FLOW_SENSITIVE_LINES "flow-sensitive-lines"
#define PGO_IR_PROBES "probes"

#define PGO_IR_LLVM_VERSION 22

/* LLVM's own fatal errors exit with 1. */
enum { PGO_IR_REFUSED = 2, PGO_IR_CHECK_FAILED = 3 };

/* The helper dies of this if LLVM's verifier does not come to an end. */
#define PGO_IR_OUT_OF_PATIENCE SIGVTALRM

enum pgo_ir_presence { PGO_IR_REFERRED, PGO_IR_INLINED, PGO_IR_STANDS_ALONE };

static inline void pgo_ir_send_number(struct pgo_buffer *out, uint64_t number) {
    pgo_buffer_uleb(out, number + 1);
}

static inline void pgo_ir_send_string(struct pgo_buffer *out, const char *text) {
    pgo_ir_send_number(out, strlen(text));
    pgo_buffer_string(out, text);
}

/* A number that is not below `limit` fails the cursor, and yields 0. */
static inline uint64_t pgo_ir_receive_number(struct pgo_cursor *in, uint64_t limit) {
    uint64_t number = pgo_cursor_uleb(in) - 1;
    if (G_LIKELY(number < limit))
        return number;
    pgo_cursor_fail(in);
    return 0;
}

/* The number of items that follow, each of at least a byte. */
static inline uint32_t pgo_ir_receive_count(struct pgo_cursor *in) {
    return pgo_ir_receive_number(in, MIN(pgo_cursor_remaining(in), INT32_MAX));
}

/* The result has no NUL at its end. */
static inline const char *pgo_ir_receive_string(struct pgo_cursor *in, uint32_t *len) {
    *len = pgo_ir_receive_count(in);
    const char *text = pgo_cursor_take(in, *len);
    if (!text)
        *len = 0;
    return text ?: "";
}
