/* A module as a profile sees it: functions, blocks, calls and source locations, in flat arrays.
 * Reading one leaves the IR as it was, and what works on one needs no LLVM. */
#pragma once

#include "ir/protocol.h"
#include "match/outline.h"

/* A function that has a symbol in the module, or has been inlined into one that does. */
struct pgo_ir_function {
    const struct pgo_name *name;       /* as a profile spells it */
    const struct pgo_name *probe_name; /* as its probe descriptor spells it, but for suffixes */
    uint32_t index;                    /* in the module's functions */
    enum pgo_ir_presence presence;
    bool has_debug_info;
    uint32_t line, scope_line; /* of its declaration, and of its opening brace */
    uint64_t checksum;
    uint64_t probe_guid; /* if the IR has probes */
};

/* A debug location. */
struct pgo_ir_location {
    struct pgo_ir_function *function; /* NULL if there is no location */
    const struct pgo_name *file;
    /* One pointer per inlined call. No chain is longer than PGO_MAX_INLINE_DEPTH. */
    const struct pgo_ir_location *inlined_at;
    uint32_t line, column;
    uint32_t discriminator; /* whole, as DWARF has it */
};

/* The kinds of instruction that discriminators or probes treat differently. */
enum pgo_ir_role {
    PGO_IR_ORDINARY,  /* including memcpy, memmove and memset */
    PGO_IR_INTRINSIC, /* a call to any other, but for debug and lifetime markers, which are left out */
    PGO_IR_BLOCK_PROBE,
    PGO_IR_CALL, /* to anything but an intrinsic, so also inline assembly */
    PGO_IR_INVOKE,
    PGO_IR_ASM_GOTO,
};

struct pgo_ir_instruction {
    struct pgo_ir_location location;
    union {
        const struct pgo_ir_function *callee; /* of a PGO_SITE_CALL */
        uint64_t probe_guid;                  /* of a PGO_IR_BLOCK_PROBE */
    };
    uint32_t probe; /* the id of a block probe or of a call's; otherwise 0 */
    enum pgo_ir_role role : 8;
    enum pgo_site_kind kind : 8;
};

static inline bool pgo_ir_is_call(const struct pgo_ir_instruction *instruction) {
    return instruction->role == PGO_IR_CALL || instruction->role == PGO_IR_INVOKE ||
           instruction->role == PGO_IR_ASM_GOTO;
}

struct pgo_ir_block {
    struct {
        struct pgo_ir_instruction *at;
        uint32_t len;
    } instructions; /* the last is the terminator */
    uint32_t probe; /* if the IR has none yet, the id that the block would get; otherwise 0 */
    bool is_exception_pad;
};

struct pgo_ir_body {
    struct pgo_ir_function *function;
    struct pgo_cfg cfg;
    struct pgo_ir_block *blocks;
};

struct pgo_ir_module {
    struct pgo_names *names;
    struct pgo_arena arena;
    PGO_VECTOR(struct pgo_ir_function *) functions;
    PGO_VECTOR(struct pgo_ir_body) bodies;
    bool has_debug_info, has_discriminators, has_probes;
};

/* Adds a function that the module refers to. */
struct pgo_ir_function *pgo_ir_module_add_function(struct pgo_ir_module *module, const char *symbol,
                                                   size_t len);

/* The name that a profile gives a symbol. */
const struct pgo_name *pgo_ir_profile_name(struct pgo_ir_module *module, const char *symbol, size_t len);
