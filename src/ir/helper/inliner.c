/* LLVM-C can inline only through the always-inline pass. That goes through the whole module, takes the
 * callees in their order there, and inlines each at all calls that are marked. So a first run fills temporary
 * functions with copies of the callees, in which calls can be marked without touching the originals. A second
 * run then inlines the copies from the top down, and drops each when it is done. Equal expansions share a
 * copy. */
#include "ir/helper/inliner.h"

#include "ir/helper/functions.h"
#include "ir/helper/inlinable.h"
#include "ir/helper/llvm.h"
#include "ir/helper/pipeline.h"
#include "ir/helper/read.h"
#include "ir/helper/temporaries.h"

#include <llvm-c/DebugInfo.h>

/* A call. Its copies have the same location and, if it is direct, the same callee. */
struct site {
    LLVMMetadataRef location;
    LLVMValueRef callee;
};

/* What is to be inlined at a site. */
struct graft {
    struct site site;
    struct shape *shape; /* NULL once a call has been marked for it */
    size_t rank;         /* in its list, before that is sorted */
};

typedef PGO_VECTOR(struct graft) graft_list;

/* A function with its grafts; or, with no function, a dispatcher: what stands in for an indirect call, by
 * testing its pointer for the function of each graft. */
struct shape {
    LLVMValueRef function;
    LLVMValueRef indirect_call; /* of a dispatcher */
    graft_list grafts;
    LLVMValueRef body; /* the function to inline for it */
};

struct inliner {
    const struct pgo_ir_unit *unit;
    struct pgo_arena arena;
    GHashTable *known_shapes;
    PGO_VECTOR(struct shape *) shapes; /* each after those of its grafts */
    PGO_VECTOR(struct shape) roots;
    GHashTable *changing; /* the functions of the roots */
    pgo_ir_values paused; /* the functions whose own always-inline is off for now */
    LLVMAttributeRef mark;
};

static void inliner_deinit(struct inliner *inliner) {
    pgo_arena_deinit(&inliner->arena);
    g_hash_table_unref(inliner->known_shapes);
    g_hash_table_unref(inliner->changing);
    PGO_FREE(inliner->shapes);
    PGO_FREE(inliner->roots);
    PGO_FREE(inliner->paused);
}

/* Shapes */

static struct site site_of(LLVMValueRef call) {
    return (struct site){LLVMInstructionGetDebugLoc(call), LLVMIsAConstant(LLVMGetCalledValue(call))};
}

static guint hash_shape(const void *key) {
    const struct shape *shape = key;
    guint hash = g_direct_hash(shape->function ?: shape->indirect_call);
    PGO_FOREACH (graft, shape->grafts)
        hash = hash * 31 + g_direct_hash(graft->shape);
    return hash;
}

static gboolean same_shape(const void *left, const void *right) {
    const struct shape *a = left, *b = right;
    return a->function == b->function && a->indirect_call == b->indirect_call &&
           a->grafts.len == b->grafts.len &&
           (!a->grafts.len || memcmp(a->grafts.at, b->grafts.at, a->grafts.len * sizeof *a->grafts.at) == 0);
}

static struct shape *intern(struct inliner *inliner, struct shape wanted) {
    struct shape *shape = g_hash_table_lookup(inliner->known_shapes, &wanted);
    if (!shape) {
        shape = pgo_arena_copy(&inliner->arena, &wanted, sizeof wanted);
        g_hash_table_add(inliner->known_shapes, shape);
        PGO_PUSH(inliner->shapes, shape);
    }
    return shape;
}

static struct shape shape_of(struct inliner *inliner, const struct pgo_ir_expansion *expansion) {
    struct shape shape = {.function = expansion->function->value};
    for (uint32_t i = 0; i < expansion->children.len;) {
        LLVMValueRef call = expansion->children.at[i]->call;
        struct shape dispatcher = {.indirect_call = call};
        for (; i < expansion->children.len && expansion->children.at[i]->call == call; i++) {
            struct shape *callee = intern(inliner, shape_of(inliner, expansion->children.at[i]));
            PGO_PUSH_IN(&inliner->arena, dispatcher.grafts, (struct graft){.shape = callee});
        }
        struct graft graft = {site_of(call), dispatcher.grafts.at[0].shape, shape.grafts.len};
        if (!graft.site.callee)
            graft.shape = intern(inliner, dispatcher);
        PGO_PUSH_IN(&inliner->arena, shape.grafts, graft);
    }
    return shape;
}

/* Marking */

static int by_site(const void *left, const void *right) {
    const struct site *a = left, *b = right;
    return PGO_COMPARE(a->location, b->location) ?: PGO_COMPARE(a->callee, b->callee);
}

static int by_site_and_rank(const void *left, const void *right) {
    const struct graft *a = left, *b = right;
    return by_site(a, b) ?: PGO_COMPARE(a->rank, b->rank);
}

static bool suits(const struct shape *shape, LLVMValueRef call) {
    if (shape->function)
        return pgo_ir_call_admits(call, shape->function);
    return pgo_ir_call_admits(call, shape->grafts.at[0].shape->function) &&
           pgo_ir_dispatcher_fits(shape->body, call);
}

/* Calls can share a site. Each takes a graft of its own, or the code would outgrow the plan exponentially.
 * NULL if none suits it. */
static const struct shape *take_graft(graft_list grafts, LLVMValueRef call) {
    struct site site = site_of(call);
    uint32_t first = PGO_PARTITION_POINT(graft, grafts, (by_site(graft, &site) ?: graft->shape ? 1 : -1) < 0);
    for (uint32_t i = first; i < grafts.len && by_site(&grafts.at[i], &site) == 0; i++) {
        const struct shape *shape = grafts.at[i].shape;
        if (suits(shape, call)) {
            grafts.at[i].shape = grafts.at[first].shape;
            grafts.at[first].shape = NULL;
            return shape;
        }
    }
    return NULL;
}

static void mark_sites(struct inliner *inliner, const struct shape *shape) {
    if (!shape->grafts.len)
        return;
    PGO_SORT(shape->grafts, by_site_and_rank);
    PGO_IR_FOREACH_BLOCK (block, shape->body) {
        PGO_IR_FOREACH_INSTRUCTION (at, block) {
            const struct shape *graft = pgo_ir_is_call_or_invoke(at) ? take_graft(shape->grafts, at) : NULL;
            if (!graft)
                continue;
            if (graft->function)
                LLVMSetOperand(at, LLVMGetNumOperands(at) - 1, graft->body);
            else
                at = pgo_ir_call_dispatcher(at, graft->body);
            LLVMAddCallSiteAttribute(at, PGO_IR_WHOLE_FUNCTION, inliner->mark);
        }
    }
}

/* The two runs */

/* The pass would also inline what the source has marked, and drop functions that are then unused. So those
 * marks are off meanwhile. A call keeps a note of that, which its copies inherit. */
static const char PAUSED[] = "pgokit-paused";

static void switch_forced_call(const struct inliner *inliner, LLVMValueRef call, bool on) {
    unsigned kind = LLVMGetEnumAttributeKind(inliner->mark);
    if (on && LLVMGetCallSiteStringAttribute(call, PGO_IR_WHOLE_FUNCTION, PAUSED, strlen(PAUSED))) {
        LLVMRemoveCallSiteStringAttribute(call, PGO_IR_WHOLE_FUNCTION, PAUSED, strlen(PAUSED));
        LLVMAddCallSiteAttribute(call, PGO_IR_WHOLE_FUNCTION, inliner->mark);
    } else if (!on && LLVMGetCallSiteEnumAttribute(call, PGO_IR_WHOLE_FUNCTION, kind)) {
        LLVMRemoveCallSiteEnumAttribute(call, PGO_IR_WHOLE_FUNCTION, kind);
        LLVMAddCallSiteAttribute(
            call, PGO_IR_WHOLE_FUNCTION,
            LLVMCreateStringAttribute(inliner->unit->context, PAUSED, strlen(PAUSED), "", 0));
    }
}

/* In bodies that have not been read, such calls are simply inlined early. */
static void switch_forced_calls(const struct inliner *inliner, const struct pgo_ir_module *module, bool on) {
    PGO_FOREACH (function, module->functions) {
        const struct pgo_ir_body *body = (*function)->body;
        for (uint32_t block = 0; body && block < body->cfg.block_count; block++)
            PGO_FOREACH (instruction, body->blocks[block].instructions)
                if (instruction->kind == PGO_SITE_CALL)
                    switch_forced_call(inliner, instruction->value, on);
    }
}

static void pause_forced_functions(struct inliner *inliner) {
    unsigned kind = LLVMGetEnumAttributeKind(inliner->mark);
    PGO_IR_FOREACH_FUNCTION (function, inliner->unit) {
        if (pgo_ir_function_has(function, kind)) {
            LLVMRemoveEnumAttributeAtIndex(function, PGO_IR_WHOLE_FUNCTION, kind);
            PGO_PUSH(inliner->paused, function);
        }
    }
}

static struct pgo_error *make_bodies(struct inliner *inliner) {
    bool has_copies = false;
    for (uint32_t i = inliner->shapes.len; i--;) {
        struct shape *shape = inliner->shapes.at[i];
        if (!shape->function) {
            shape->body = pgo_ir_add_dispatcher(shape->indirect_call);
        } else if (shape->grafts.len || g_hash_table_contains(inliner->changing, shape->function)) {
            shape->body = pgo_ir_add_copy(shape->function, inliner->mark);
            has_copies = true;
        } else {
            shape->body = shape->function;
        }
    }
    return has_copies ? pgo_ir_run_passes(inliner->unit, "always-inline") : NULL;
}

static struct pgo_error *inline_bodies(struct inliner *inliner) {
    PGO_FOREACH (each, inliner->shapes)
        for (uint32_t i = (*each)->grafts.len; !(*each)->function && i--;) {
            const struct shape *target = (*each)->grafts.at[i].shape;
            pgo_ir_dispatch_first((*each)->body, target->function, target->body, inliner->mark);
        }
    PGO_FOREACH (each, inliner->shapes) {
        const struct shape *shape = *each;
        if (shape->body == shape->function)
            continue;
        LLVMAddAttributeAtIndex(shape->body, PGO_IR_WHOLE_FUNCTION, inliner->mark);
        if (shape->function) {
            LLVMSetSubprogram(shape->body, LLVMGetSubprogram(shape->function));
            mark_sites(inliner, shape);
        }
    }
    PGO_FOREACH (root, inliner->roots)
        mark_sites(inliner, root);
    return pgo_ir_run_passes(inliner->unit, "always-inline");
}

struct pgo_error *pgo_ir_inline(struct pgo_ir_module *module, pgo_ir_expansions roots) {
    if (!roots.len)
        return NULL;
    const struct pgo_ir_unit *unit = module->unit;
    PGO_GUARD(inliner_deinit)
    struct inliner inliner = {
        .unit = unit,
        .known_shapes = g_hash_table_new(hash_shape, same_shape),
        .changing = g_hash_table_new(NULL, NULL),
        .mark = LLVMCreateEnumAttribute(unit->context, pgo_ir_attribute_kind("alwaysinline"), 0),
    };
    PGO_FOREACH (root, roots) {
        struct shape shape = shape_of(&inliner, *root);
        shape.body = shape.function;
        PGO_PUSH(inliner.roots, shape);
        g_hash_table_add(inliner.changing, shape.function);
    }
    /* Making the names of the copies unique would take a tenth of the time. */
    LLVMContextSetDiscardValueNames(unit->context, true);
    pause_forced_functions(&inliner);
    switch_forced_calls(&inliner, module, false);
    PGO_TRY(make_bodies(&inliner));
    PGO_TRY(inline_bodies(&inliner));
    PGO_FOREACH (function, inliner.paused)
        LLVMAddAttributeAtIndex(*function, PGO_IR_WHOLE_FUNCTION, inliner.mark);
    PGO_FOREACH (root, roots)
        PGO_TRY(pgo_ir_read_body(module, (*root)->function));
    switch_forced_calls(&inliner, module, true);
    return NULL;
}
