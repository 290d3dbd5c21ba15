/* An LLVM module, and its way from and to a file.
 *
 * The headers that other folders use need none of LLVM's. The helper does one job and exits, so a module, and
 * what has been read from it, is never freed. Only one thread at a time may touch it. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* A function or an instruction. */
typedef struct LLVMOpaqueValue *pgo_ir_value;

/* In microseconds, by g_get_monotonic_time(). */
struct pgo_ir_times {
    int64_t start;
    int64_t reading, verifying, writing; /* spent in libLLVM, or waiting for it */
};

/* It must stay where it is. */
struct pgo_ir_unit {
    struct LLVMOpaqueContext *context;
    struct LLVMOpaqueModule *module;
    const char *path;
    size_t size; /* of the file */
    bool is_bitcode;
    unsigned prof_kind; /* of the metadata */
    char *complaint;    /* the first error that LLVM has reported */
    struct pgo_ir_times times;
};

enum pgo_ir_purpose { PGO_IR_TO_READ, PGO_IR_TO_REWRITE };

/* Reads bitcode or text. It is not verified, so its readers must bound their walks. */
struct pgo_error *pgo_ir_parse(struct pgo_ir_unit *unit, const char *path, enum pgo_ir_purpose purpose);

/* Makes it a module for ThinLTO, unless it is one for link-time optimisation already. */
struct pgo_error *pgo_ir_ask_for_summary(const struct pgo_ir_unit *unit);

/* Writes text if `path` ends in ".ll", and bitcode if in ".bc"; any other path gets the form that was read.
 * Bitcode for link-time optimisation gets its summary. A module that is not valid is an
 * error, and leaves the file as it was. The module is of no use afterwards. */
struct pgo_error *pgo_ir_write(struct pgo_ir_unit *unit, const char *path);
