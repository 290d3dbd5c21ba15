/* A module as a profile sees it: functions, blocks, calls and source locations, in flat arrays.
 * Reading one leaves the IR as it was, and what works on one needs no LLVM. */
#pragma once

#include "ir/helper/unit.h"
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
    uint64_t probe_guid;      /* if the IR has probes */
    pgo_ir_value value;       /* NULL if it has no symbol */
    struct pgo_ir_body *body; /* NULL until it is read */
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
    pgo_ir_value value;
    union {
        struct pgo_ir_function *callee; /* of a PGO_SITE_CALL */
        uint64_t probe_guid;            /* of a PGO_IR_BLOCK_PROBE */
    };
    uint32_t probe; /* the id of a block probe or of a call's; otherwise 0 */
    enum pgo_ir_role role : 8;
    enum pgo_site_kind kind : 8;
    /* A sample at its line is one of its block. Jumps and intrinsics often have the line of a neighbour. */
    bool speaks_for_block;
    uint8_t percent; /* of its probe's count, which copies of the code share */
};

static inline bool pgo_ir_is_call(const struct pgo_ir_instruction *instruction) {
    return instruction->role == PGO_IR_CALL || instruction->role == PGO_IR_INVOKE ||
           instruction->role == PGO_IR_ASM_GOTO;
}

struct pgo_ir_block {
    struct {
        struct pgo_ir_instruction *at;
        uint32_t len;
    } instructions; /* at least one; those that would only repeat the one before are left out */
    pgo_ir_value terminator;
    uint32_t probe; /* if the IR has none yet, the id that the block would get; otherwise 0 */
    bool is_exception_pad;
    bool takes_weights; /* it ends with a branch, a switch or an indirectbr */
    bool is_dead_end;   /* it ends with `unreachable` */
};

/* If so, its first successor is where the call returns to. */
static inline bool pgo_ir_ends_with_invoke(const struct pgo_ir_block *block) {
    return block->instructions.at[block->instructions.len - 1].role == PGO_IR_INVOKE;
}

struct pgo_ir_body {
    struct pgo_ir_function *function;
    struct pgo_cfg cfg;
    struct pgo_ir_block *blocks;
};

typedef PGO_VECTOR(struct pgo_ir_function *) pgo_ir_functions;

/* Those that IR has of a flow-sensitive discriminator. Passes on machine code add the others. */
#define PGO_IR_DISCRIMINATOR_BITS 0xffU

/* What a profile's locations are. */
enum pgo_ir_keys { PGO_IR_KEYS_LINES, PGO_IR_KEYS_FLOW_SENSITIVE_LINES, PGO_IR_KEYS_PROBES };

struct pgo_ir_module {
    const struct pgo_ir_unit *unit;
    struct pgo_names *names;
    struct pgo_arena arena;
    pgo_ir_functions functions;
    bool has_debug_info;                 /* some function that it defines */
    bool has_discriminators, has_probes; /* some body that has been read */
    struct pgo_ir_reader *reader;        /* private */
};

/* Adds a function that the module refers to. */
struct pgo_ir_function *pgo_ir_module_add_function(struct pgo_ir_module *module, const char *symbol,
                                                   size_t len);

/* The name that a profile gives a symbol. */
const struct pgo_name *pgo_ir_profile_name(struct pgo_ir_module *module, const char *symbol, size_t len);

/* Where a line profile counts code at `location`, as a part of `function`. */
struct pgo_location pgo_ir_line_key(const struct pgo_ir_location *location,
                                    const struct pgo_ir_function *function, enum pgo_ir_keys keys);

/* What was inlined before probes were added, as rustc does, has its caller's probes. This gives the location
 * in the function that a profile counts the code in. */
const struct pgo_ir_location *pgo_ir_counted_location(const struct pgo_ir_location *location,
                                                      enum pgo_ir_keys keys);

/* The error for a module whose lines are needed. */
struct pgo_error *pgo_ir_no_debug_info(const struct pgo_ir_module *module);
