/* The instructions of chosen functions, each with its place in the source or its pseudo-probes. */
#pragma once

#include "binary/binary.h"
#include "isa/x86.h"

/* A function, or one inlined copy of one. */
struct pgo_scope {
    const struct pgo_scope *caller; /* NULL if it is not inlined */
    const struct pgo_scope *host;   /* with probes: what it was inlined into, even by a call with no probe */
    const struct pgo_name *name;    /* as in a profile */
    uint32_t id;                    /* dense within its listing, and above its caller's */
    uint32_t first_line;            /* of the declaration; 0 with probes */
    uint32_t call_line;             /* in the caller; with probes, the index of the call's probe */
    uint32_t call_discriminator;
    uint32_t call_file, call_column; /* the file is an index into its unit's table */
    const struct pgo_name *file;     /* of the declaration; only with PGO_DETAIL_FILES */
    uint64_t checksum;               /* with probes only */
    uint64_t origin;                 /* the offset of the entry that all copies of the function share */
};

struct pgo_instruction {
    const struct pgo_scope *scope; /* the innermost; NULL if not known */
    uint32_t offset;               /* from the start of its extent */
    uint32_t file, line, column, discriminator;
    int32_t displacement; /* see struct pgo_decoded */
    uint32_t stretch;     /* how many before it in its listing end one: see pgo_ends_stretch() */
    uint8_t size;
    uint8_t flow; /* an enum pgo_flow */
    bool is_direct, has_line;
};

/* Control can fall through a stretch of code. An indirect jump's target may be the next instruction. */
static inline bool pgo_ends_stretch(enum pgo_flow flow) {
    return flow == PGO_FLOW_JUMP || flow == PGO_FLOW_CALL || flow == PGO_FLOW_RETURN;
}

struct pgo_probe {
    const struct pgo_scope *scope;
    uint32_t instruction; /* an index into its listing */
    uint32_t index, discriminator;
    bool is_call;
};

/* Clang numbers the blocks of a huge function beyond what it reads back. */
static inline bool pgo_probe_is_readable(const struct pgo_probe *probe) {
    return probe->index <= UINT16_MAX;
}

/* A place where an inlined copy is entered, or where one of its ranges, even an empty one, starts or ends. */
struct pgo_scope_edge {
    const struct pgo_scope *scope;
    uint32_t offset; /* from the start of its extent */
    bool is_entry;
};

/* The mark that GCC leaves where a statement starts. It stays put when the statement's code moves or goes. */
struct pgo_statement {
    const struct pgo_scope *scope;
    uint32_t instruction; /* the one that follows it: an index into its listing */
    uint32_t file, line, column, discriminator;
};

/* Where instructions start in so many bytes. A search for each range, probe and trace would be a good part of
 * all the work. */
enum { PGO_RULER_SIZE = 32 };

struct pgo_ruler {
    uint32_t starts; /* a bit for each byte */
    uint32_t before; /* how many start before these bytes */
};

/* The code of one extent. */
struct pgo_listing {
    const struct pgo_extent *extent;
    PGO_VECTOR(struct pgo_instruction) instructions; /* by address; empty if the extent was not chosen */
    PGO_VECTOR(struct pgo_probe) probes;             /* in the order of their section */
    const struct pgo_ruler *rulers;                  /* over all of a chosen extent */
    /* What its probes call the function, which for a coroutine's part is not the extent's name; or NULL. */
    const struct pgo_name *probe_name;
    uint32_t scope_count, unreadable_probes;
    /* Only with PGO_DETAIL_SCOPES. */
    PGO_VECTOR(struct pgo_scope *) scopes; /* by id */
    PGO_VECTOR(struct pgo_scope_edge) scope_edges;
    PGO_VECTOR(struct pgo_statement) statements; /* by address; see statements.h */
};

/* Each level includes those before it. */
enum pgo_detail {
    PGO_DETAIL_KEYS,   /* what a profile is keyed on: the probes if there are any, or else the lines */
    PGO_DETAIL_LINES,  /* the lines in any case */
    PGO_DETAIL_FILES,  /* the files of the declarations */
    PGO_DETAIL_SCOPES, /* the scopes without code too, and the edges of all */
};

struct pgo_code {
    const struct pgo_binary *binary;
    enum pgo_detail detail;
    struct pgo_listing *listings; /* one for each of the binary's extents */
    struct pgo_arena arena;
};

/* Reads the extents for which `is_chosen` holds. Borrows `binary`. */
struct pgo_error *pgo_code_read(const struct pgo_binary *binary, const bool *is_chosen,
                                enum pgo_detail detail, const struct pgo_parallel *parallel,
                                struct pgo_code **ret);
void pgo_code_destroy(struct pgo_code *code);
PGO_DEFINE_OWNED(pgo_code)

static inline struct pgo_listing *pgo_code_listing(const struct pgo_code *code,
                                                   const struct pgo_extent *extent) {
    return &code->listings[extent - code->binary->extents.at];
}

/* The index of the first instruction at or after `vaddr`. */
static inline uint32_t pgo_listing_seek(const struct pgo_listing *listing, uint64_t vaddr) {
    if (!listing->rulers || vaddr < listing->extent->start)
        return 0;
    if (vaddr >= listing->extent->end)
        return listing->instructions.len;
    const uint64_t offset = vaddr - listing->extent->start;
    const struct pgo_ruler ruler = listing->rulers[offset / PGO_RULER_SIZE];
    return ruler.before + __builtin_popcount(ruler.starts & ((1U << offset % PGO_RULER_SIZE) - 1));
}

/* Whether an instruction starts at `vaddr`; if so, `*ret` is its index. */
static inline bool pgo_listing_find(const struct pgo_listing *listing, uint64_t vaddr, uint32_t *ret) {
    *ret = pgo_listing_seek(listing, vaddr);
    const uint64_t offset = vaddr - listing->extent->start;
    return listing->rulers && offset < listing->extent->end - listing->extent->start &&
           listing->rulers[offset / PGO_RULER_SIZE].starts >> offset % PGO_RULER_SIZE & 1;
}

/* Whether the instruction is a direct branch or call; if so, `*ret` is the address of its target. */
static inline bool pgo_instruction_target(const struct pgo_listing *listing,
                                          const struct pgo_instruction *instruction, uint64_t *ret) {
    *ret = listing->extent->start + instruction->offset + instruction->size + instruction->displacement;
    return instruction->is_direct;
}
