#include "ir/helper/read.h"

#include "ir/helper/debug_info.h"
#include "profile/discriminator.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

enum { MAX_ALIAS_DEPTH = 100 };

/* What a call to a global value amounts to. */
struct symbol {
    struct pgo_ir_function *function; /* NULL for an intrinsic */
    enum pgo_ir_role role;
    bool is_marker; /* it yields no code and gets no discriminator */
};

struct reader {
    struct pgo_ir_module *module;
    struct pgo_ir_debug_info debug_info;
    GHashTable *symbols; /* by value */
    /* Of the function at hand: */
    GHashTable *block_numbers;
    pgo_edges edges;
    PGO_VECTOR(struct pgo_ir_instruction) instructions; /* of the block at hand */
};

static void reader_deinit(struct reader *reader) {
    pgo_ir_debug_info_deinit(&reader->debug_info);
    g_hash_table_unref(reader->symbols);
    g_hash_table_unref(reader->block_numbers);
    PGO_FREE(reader->edges);
    PGO_FREE(reader->instructions);
}

static struct symbol intrinsic_symbol(const char *name) {
    if (g_str_has_prefix(name, "llvm.dbg.") || g_str_has_prefix(name, "llvm.lifetime."))
        return (struct symbol){.is_marker = true};
    if (strcmp(name, "llvm.pseudoprobe") == 0)
        return (struct symbol){.role = PGO_IR_BLOCK_PROBE};
    bool moves_memory = g_str_has_prefix(name, "llvm.memcpy.") || g_str_has_prefix(name, "llvm.memmove.") ||
                        g_str_has_prefix(name, "llvm.memset.");
    bool is_atomic = strstr(name, ".element.unordered.atomic");
    return (struct symbol){.role = moves_memory && !is_atomic ? PGO_IR_ORDINARY : PGO_IR_INTRINSIC};
}

/* Returns the function that `value` names, or NULL for an intrinsic. */
static struct pgo_ir_function *add_symbol(struct reader *reader, LLVMValueRef value) {
    size_t len;
    const char *name = LLVMGetValueName2(value, &len);
    struct symbol *symbol = PGO_ARENA_NEW(&reader->module->arena, struct symbol);
    if (len && g_str_has_prefix(name, "llvm."))
        *symbol = intrinsic_symbol(name);
    else
        *symbol =
            (struct symbol){.function = pgo_ir_module_add_function(reader->module, len ? name : "", len),
                            .role = PGO_IR_CALL};
    g_hash_table_insert(reader->symbols, value, symbol);
    return symbol->function;
}

static void add_function(struct reader *reader, LLVMValueRef value) {
    struct pgo_ir_function *function = add_symbol(reader, value);
    if (!function)
        return;
    if (!LLVMIsDeclaration(value))
        function->presence = PGO_IR_STANDS_ALONE;
    LLVMMetadataRef subprogram = LLVMGetSubprogram(value);
    if (subprogram)
        pgo_ir_debug_info_attach(&reader->debug_info, function, subprogram);
}

/* The program has the alias's name, but a call to it is a call to its target. */
static void add_alias(struct reader *reader, LLVMValueRef alias) {
    LLVMValueRef target = alias;
    for (int depth = 0; depth < MAX_ALIAS_DEPTH && LLVMIsAGlobalAlias(target); depth++)
        target = LLVMAliasGetAliasee(target);
    if (!LLVMIsAFunction(target) && !LLVMIsAGlobalIFunc(target))
        return;
    add_symbol(reader, alias);
    g_hash_table_insert(reader->symbols, alias, g_hash_table_lookup(reader->symbols, target));
}

static LLVMValueRef operand_or_null(LLVMValueRef user, int index) {
    return index < LLVMGetNumOperands(user) ? LLVMGetOperand(user, index) : NULL;
}

static uint64_t constant_operand(LLVMValueRef user, int index) {
    LLVMValueRef operand = operand_or_null(user, index);
    return LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;
}

/* Returns false for a marker. */
static bool read_call(const struct reader *reader, LLVMValueRef call, struct pgo_ir_instruction *ret) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    const struct symbol *symbol = g_hash_table_lookup(reader->symbols, callee);
    ret->role = symbol ? symbol->role : PGO_IR_CALL;
    if (!symbol) {
        ret->kind = LLVMIsAInlineAsm(callee) ? PGO_SITE_PLAIN : PGO_SITE_INDIRECT_CALL;
    } else if (symbol->function) {
        ret->kind = PGO_SITE_CALL;
        ret->callee = symbol->function;
    } else if (symbol->role == PGO_IR_BLOCK_PROBE) {
        ret->probe_guid = constant_operand(call, 0);
        ret->probe = constant_operand(call, 1);
    }
    return !symbol || !symbol->is_marker;
}

static void read_instruction(struct reader *reader, LLVMValueRef value, struct pgo_ir_block *block) {
    struct pgo_ir_instruction instruction = {.kind = PGO_SITE_PLAIN};
    LLVMOpcode opcode = LLVMGetInstructionOpcode(value);
    switch (opcode) {
    case LLVMCall:
        if (!read_call(reader, value, &instruction))
            return;
        break;
    case LLVMInvoke:
    case LLVMCallBr:
        read_call(reader, value, &instruction);
        instruction.role = opcode == LLVMInvoke ? PGO_IR_INVOKE : PGO_IR_ASM_GOTO;
        break;
    case LLVMLandingPad:
    case LLVMCatchPad:
    case LLVMCleanupPad:
    case LLVMCatchSwitch:
        block->is_exception_pad = true;
        break;
    default:
        break;
    }

    instruction.location = pgo_ir_debug_info_location(&reader->debug_info, LLVMInstructionGetDebugLoc(value));
    /* Those of inlined calls prove nothing: rustc sets some itself. */
    uint32_t discriminator = instruction.location.discriminator;
    if (!pgo_discriminator_is_probe(discriminator))
        reader->module->has_discriminators |= discriminator != 0;
    else if (pgo_ir_is_call(&instruction))
        instruction.probe = pgo_discriminator_probe_index(discriminator);
    reader->module->has_probes |= instruction.probe != 0;
    PGO_PUSH(reader->instructions, instruction);
}

/* Returns false if the block does not end as a block must. */
static bool read_block(struct reader *reader, LLVMBasicBlockRef source, uint32_t number,
                       struct pgo_ir_block *block) {
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(source);
    if (!terminator)
        return false;
    for (unsigned i = 0, count = LLVMGetNumSuccessors(terminator); i < count; i++) {
        void *successor = g_hash_table_lookup(reader->block_numbers, LLVMGetSuccessor(terminator, i));
        PGO_PUSH(reader->edges, (struct pgo_edge){number, GPOINTER_TO_UINT(successor)});
    }

    *block = (struct pgo_ir_block){0};
    reader->instructions.len = 0;
    for (LLVMValueRef at = LLVMGetFirstInstruction(source); at; at = LLVMGetNextInstruction(at))
        read_instruction(reader, at, block);
    block->instructions.len = reader->instructions.len;
    block->instructions.at = pgo_arena_copy(&reader->module->arena, reader->instructions.at,
                                            reader->instructions.len * sizeof *reader->instructions.at);
    return true;
}

static struct pgo_error *read_body(struct reader *reader, LLVMValueRef value, const char *path) {
    const struct symbol *symbol = g_hash_table_lookup(reader->symbols, value);
    if (!symbol->function || !LLVMGetFirstBasicBlock(value))
        return NULL;

    uint32_t count = 0;
    g_hash_table_remove_all(reader->block_numbers);
    for (LLVMBasicBlockRef at = LLVMGetFirstBasicBlock(value); at; at = LLVMGetNextBasicBlock(at))
        g_hash_table_insert(reader->block_numbers, at, GUINT_TO_POINTER(count++));

    struct pgo_ir_body body = {.function = symbol->function,
                               .blocks =
                                   pgo_arena_alloc(&reader->module->arena, count * sizeof *body.blocks)};
    reader->edges.len = 0;
    LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(value);
    for (uint32_t number = 0; number < count; number++, block = LLVMGetNextBasicBlock(block))
        if (!read_block(reader, block, number, &body.blocks[number]))
            return pgo_error_advise(pgo_error_create("%s: invalid IR: a block of %s has no terminator", path,
                                                     body.function->name->text),
                                    "emit it again");
    if (reader->debug_info.is_damaged)
        return pgo_error_advise(pgo_error_create("%s: the debug information of %s is damaged, or nests more "
                                                 "than %d inlined calls",
                                                 path, body.function->name->text, PGO_MAX_INLINE_DEPTH),
                                "emit it again, before it is optimised");
    pgo_cfg_init(&body.cfg, count, reader->edges);
    reader->module->has_debug_info |= body.function->has_debug_info;
    PGO_PUSH(reader->module->bodies, body);
    return NULL;
}

static void read_probe_descriptors(struct pgo_ir_module *module, LLVMModuleRef ir) {
    enum { GUID, CHECKSUM, NAME };
    static const char list[] = "llvm.pseudo_probe_desc";
    unsigned count = LLVMGetNamedMetadataNumOperands(ir, list);
    g_autofree LLVMValueRef *descriptors = g_new(LLVMValueRef, count);
    LLVMGetNamedMetadataOperands(ir, list, descriptors);
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef string = operand_or_null(descriptors[i], NAME);
        unsigned len;
        const char *name = string ? LLVMGetMDString(string, &len) : NULL;
        if (name)
            g_hash_table_insert(by_name, (void *)pgo_ir_profile_name(module, name, len), descriptors[i]);
    }
    PGO_FOREACH (each, module->functions) {
        struct pgo_ir_function *function = *each;
        LLVMValueRef descriptor = g_hash_table_lookup(by_name, function->probe_name);
        function->probe_guid =
            descriptor ? constant_operand(descriptor, GUID) : pgo_name_guid(function->probe_name);
        function->checksum = descriptor ? constant_operand(descriptor, CHECKSUM) : 0;
    }
}

struct pgo_error *pgo_ir_read(struct pgo_ir_module *module, LLVMModuleRef ir, const char *path) {
    module->names = pgo_names_create();
    PGO_GUARD(reader_deinit)
    struct reader reader = {.module = module,
                            .symbols = g_hash_table_new(NULL, NULL),
                            .block_numbers = g_hash_table_new(NULL, NULL)};
    pgo_ir_debug_info_init(&reader.debug_info, module, LLVMGetModuleContext(ir));

    for (LLVMValueRef at = LLVMGetFirstFunction(ir); at; at = LLVMGetNextFunction(at))
        add_function(&reader, at);
    for (LLVMValueRef at = LLVMGetFirstGlobalIFunc(ir); at; at = LLVMGetNextGlobalIFunc(at))
        add_symbol(&reader, at);
    for (LLVMValueRef at = LLVMGetFirstGlobalAlias(ir); at; at = LLVMGetNextGlobalAlias(at))
        add_alias(&reader, at);
    for (LLVMValueRef at = LLVMGetFirstFunction(ir); at; at = LLVMGetNextFunction(at))
        PGO_TRY(read_body(&reader, at, path));
    if (module->has_probes)
        read_probe_descriptors(module, ir);
    return NULL;
}
