/* LLVM-C can inline only through the always-inline pass. That goes through the whole module, takes the
 * callees in their order there, and inlines each at all calls that are marked. So a first run fills temporary
 * functions with copies of the callees, in which calls can be marked without touching the originals. A second
 * run then inlines the copies from the top down, and drops each when it is done. Equal expansions share a
 * copy. */
#include "ir/helper/inliner.h"

#include "ir/helper/inlinable.h"
#include "ir/helper/llvm.h"
#include "ir/helper/pipeline.h"
#include "ir/helper/read.h"

#include <llvm-c/DebugInfo.h>

/* A call. Its copies have the same location and, if it is direct, the same callee. */
struct site {
    LLVMMetadataRef location;
    LLVMValueRef callee;
};

/* What is to be inlined at a site. */
struct graft {
    struct site site;
    struct shape *shape;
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
    GHashTable *changing; /* the functions that the runs will change */
    pgo_ir_values paused; /* the functions whose own always-inline is off for now */
    LLVMAttributeRef mark;
    LLVMBuilderRef builder;
};

static void inliner_deinit(struct inliner *inliner) {
    pgo_arena_deinit(&inliner->arena);
    g_hash_table_unref(inliner->known_shapes);
    g_hash_table_unref(inliner->changing);
    PGO_FREE(inliner->shapes);
    PGO_FREE(inliner->roots);
    PGO_FREE(inliner->paused);
    LLVMDisposeBuilder(inliner->builder);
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
        struct graft graft = {site_of(call), dispatcher.grafts.at[0].shape};
        if (!graft.site.callee)
            graft.shape = intern(inliner, dispatcher);
        PGO_PUSH_IN(&inliner->arena, shape.grafts, graft);
    }
    return shape;
}

/* Temporary functions */

static LLVMValueRef add_temporary(struct inliner *inliner, LLVMTypeRef type) {
    LLVMValueRef function = LLVMAddFunction(inliner->unit->module, "", type);
    LLVMSetLinkage(function, LLVMInternalLinkage);
    LLVMPositionBuilderAtEnd(inliner->builder,
                             LLVMAppendBasicBlockInContext(inliner->unit->context, function, ""));
    return function;
}

/* Inlining combines the attributes of caller and callee, so a temporary has those of the code that it holds.
 */
static void inherit_attributes(LLVMValueRef temporary, LLVMValueRef function) {
    unsigned count = LLVMGetAttributeCountAtIndex(function, PGO_IR_WHOLE_FUNCTION);
    g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count);
    LLVMGetAttributesAtIndex(function, PGO_IR_WHOLE_FUNCTION, attributes);
    for (unsigned i = 0; i < count; i++)
        LLVMAddAttributeAtIndex(temporary, PGO_IR_WHOLE_FUNCTION, attributes[i]);
}

/* Ends the builder's block by calling `callee` with the first parameters of its function. The call has no
 * debug location, so what is inlined there keeps its own. */
static LLVMValueRef build_forwarding(struct inliner *inliner, LLVMTypeRef type, LLVMValueRef callee,
                                     unsigned convention) {
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(inliner->builder));
    g_autofree LLVMValueRef *parameters = g_new(LLVMValueRef, LLVMCountParams(function));
    LLVMGetParams(function, parameters);
    LLVMValueRef call =
        LLVMBuildCall2(inliner->builder, type, callee, parameters, LLVMCountParamTypes(type), "");
    LLVMSetInstructionCallConv(call, convention);
    if (LLVMGetTypeKind(LLVMGetReturnType(type)) == LLVMVoidTypeKind)
        LLVMBuildRetVoid(inliner->builder);
    else
        LLVMBuildRet(inliner->builder, call);
    return call;
}

static LLVMValueRef add_copy(struct inliner *inliner, LLVMValueRef function) {
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    LLVMValueRef copy = add_temporary(inliner, type);
    LLVMSetFunctionCallConv(copy, LLVMGetFunctionCallConv(function));
    inherit_attributes(copy, function);
    LLVMAddCallSiteAttribute(build_forwarding(inliner, type, function, LLVMGetFunctionCallConv(function)),
                             PGO_IR_WHOLE_FUNCTION, inliner->mark);
    return copy;
}

/* Dispatchers */

/* It takes the call's arguments, and then its pointer. */
static LLVMValueRef add_dispatcher(struct inliner *inliner, LLVMValueRef call) {
    LLVMTypeRef type = LLVMGetCalledFunctionType(call);
    unsigned count = LLVMCountParamTypes(type);
    g_autofree LLVMTypeRef *parameters = g_new(LLVMTypeRef, count + 1);
    LLVMGetParamTypes(type, parameters);
    parameters[count] = LLVMTypeOf(LLVMGetCalledValue(call));
    LLVMValueRef dispatcher =
        add_temporary(inliner, LLVMFunctionType(LLVMGetReturnType(type), parameters, count + 1, false));
    inherit_attributes(dispatcher, LLVMGetBasicBlockParent(LLVMGetInstructionParent(call)));
    LLVMBuildUnreachable(inliner->builder);
    return dispatcher;
}

static LLVMValueRef build_like(struct inliner *inliner, LLVMValueRef model, LLVMValueRef callee) {
    LLVMValueRef call = build_forwarding(inliner, LLVMGetCalledFunctionType(model), callee,
                                         LLVMGetInstructionCallConv(model));
    /* The index of the function's own attributes comes before those of its result and its arguments. */
    for (unsigned index = PGO_IR_WHOLE_FUNCTION; index != LLVMGetNumArgOperands(model) + 1; index++) {
        unsigned count = LLVMGetCallSiteAttributeCount(model, index);
        g_autofree LLVMAttributeRef *attributes = g_new(LLVMAttributeRef, count);
        LLVMGetCallSiteAttributes(model, index, attributes);
        for (unsigned i = 0; i < count; i++)
            LLVMAddCallSiteAttribute(call, index, attributes[i]);
    }
    return call;
}

static void fill_dispatcher(struct inliner *inliner, const struct shape *shape) {
    LLVMBuilderRef builder = inliner->builder;
    LLVMValueRef pointer = LLVMGetLastParam(shape->body);
    LLVMBasicBlockRef block = LLVMGetEntryBasicBlock(shape->body);
    LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(block));
    PGO_FOREACH (graft, shape->grafts) {
        LLVMBasicBlockRef hit = LLVMAppendBasicBlockInContext(inliner->unit->context, shape->body, "");
        LLVMPositionBuilderAtEnd(builder, block);
        block = LLVMAppendBasicBlockInContext(inliner->unit->context, shape->body, "");
        LLVMBuildCondBr(builder, LLVMBuildICmp(builder, LLVMIntEQ, pointer, graft->shape->function, ""), hit,
                        block);
        LLVMPositionBuilderAtEnd(builder, hit);
        LLVMAddCallSiteAttribute(build_like(inliner, shape->indirect_call, graft->shape->body),
                                 PGO_IR_WHOLE_FUNCTION, inliner->mark);
    }
    LLVMPositionBuilderAtEnd(builder, block);
    build_like(inliner, shape->indirect_call, pointer);
}

/* Returns the call that takes the place of `call`. */
static LLVMValueRef call_dispatcher(struct inliner *inliner, LLVMValueRef call, LLVMValueRef dispatcher) {
    unsigned count = LLVMGetNumArgOperands(call);
    g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count + 1);
    for (unsigned i = 0; i < count; i++)
        arguments[i] = LLVMGetOperand(call, i);
    arguments[count] = LLVMGetCalledValue(call);
    LLVMTypeRef type = LLVMGlobalGetValueType(dispatcher);
    /* This also gives the builder the call's location. */
    LLVMPositionBuilderBefore(inliner->builder, call);
    LLVMValueRef replacement =
        LLVMIsAInvokeInst(call)
            ? LLVMBuildInvoke2(inliner->builder, type, dispatcher, arguments, count + 1,
                               LLVMGetNormalDest(call), LLVMGetUnwindDest(call), "")
            : LLVMBuildCall2(inliner->builder, type, dispatcher, arguments, count + 1, "");
    LLVMInstructionSetDebugLoc(replacement, LLVMInstructionGetDebugLoc(call));
    LLVMReplaceAllUsesWith(call, replacement);
    LLVMInstructionEraseFromParent(call);
    return replacement;
}

/* Marking */

static int by_site(const void *left, const void *right) {
    const struct site *a = left, *b = right;
    return PGO_COMPARE(a->location, b->location) ?: PGO_COMPARE(a->callee, b->callee);
}

/* Several indirect calls can share a location. */
static bool fits(LLVMValueRef call, const struct shape *shape) {
    LLVMValueRef model = shape->function ?: shape->grafts.at[0].shape->function;
    return pgo_ir_call_admits(call, model);
}

static void mark_sites(struct inliner *inliner, const struct shape *shape) {
    if (!shape->grafts.len)
        return;
    PGO_SORT(shape->grafts, by_site);
    PGO_IR_FOREACH_BLOCK (block, shape->body) {
        PGO_IR_FOREACH_INSTRUCTION (at, block) {
            if (!pgo_ir_is_call_or_invoke(at))
                continue;
            struct site site = site_of(at);
            const struct graft *graft =
                bsearch(&site, shape->grafts.at, shape->grafts.len, sizeof *graft, by_site);
            if (!graft || !fits(at, graft->shape))
                continue;
            if (site.callee)
                LLVMSetOperand(at, LLVMGetNumOperands(at) - 1, graft->shape->body);
            else
                at = call_dispatcher(inliner, at, graft->shape->body);
            LLVMAddCallSiteAttribute(at, PGO_IR_WHOLE_FUNCTION, inliner->mark);
        }
    }
}

/* The two runs */

/* The pass would also inline, and then drop, the functions that the source wants inlined. */
static void pause_forced_inlining(struct inliner *inliner, const struct pgo_ir_module *module) {
    unsigned kind = LLVMGetEnumAttributeKind(inliner->mark);
    PGO_IR_FOREACH_FUNCTION (function, inliner->unit) {
        if (pgo_ir_function_has(function, kind)) {
            LLVMRemoveEnumAttributeAtIndex(function, PGO_IR_WHOLE_FUNCTION, kind);
            PGO_PUSH(inliner->paused, function);
        }
    }
    /* Calls that the source has marked are simply inlined early. */
    PGO_FOREACH (function, module->functions) {
        const struct pgo_ir_body *body = (*function)->body;
        for (uint32_t block = 0; body && block < body->cfg.block_count; block++)
            PGO_FOREACH (instruction, body->blocks[block].instructions)
                if (instruction->kind == PGO_SITE_CALL &&
                    LLVMGetCallSiteEnumAttribute(instruction->value, PGO_IR_WHOLE_FUNCTION, kind))
                    g_hash_table_add(inliner->changing, (*function)->value);
    }
}

static struct pgo_error *make_bodies(struct inliner *inliner) {
    bool has_copies = false;
    for (uint32_t i = inliner->shapes.len; i--;) {
        struct shape *shape = inliner->shapes.at[i];
        if (!shape->function) {
            shape->body = add_dispatcher(inliner, shape->indirect_call);
        } else if (shape->grafts.len || g_hash_table_contains(inliner->changing, shape->function)) {
            shape->body = add_copy(inliner, shape->function);
            has_copies = true;
        } else {
            shape->body = shape->function;
        }
    }
    return has_copies ? pgo_ir_run_passes(inliner->unit, "always-inline") : NULL;
}

static struct pgo_error *inline_bodies(struct inliner *inliner) {
    PGO_FOREACH (each, inliner->shapes)
        if (!(*each)->function)
            fill_dispatcher(inliner, *each);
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
        .builder = LLVMCreateBuilderInContext(unit->context),
    };
    PGO_FOREACH (root, roots) {
        struct shape shape = shape_of(&inliner, *root);
        shape.body = shape.function;
        PGO_PUSH(inliner.roots, shape);
        g_hash_table_add(inliner.changing, shape.function);
    }
    pause_forced_inlining(&inliner, module);
    PGO_TRY(make_bodies(&inliner));
    PGO_TRY(inline_bodies(&inliner));
    PGO_FOREACH (function, inliner.paused)
        LLVMAddAttributeAtIndex(*function, PGO_IR_WHOLE_FUNCTION, inliner.mark);
    for (uint32_t i = 0; i < module->functions.len; i++)
        if (g_hash_table_contains(inliner.changing, module->functions.at[i]->value))
            PGO_TRY(pgo_ir_read_body(module, module->functions.at[i]));
    return NULL;
}
