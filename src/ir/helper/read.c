#include "ir/helper/read.h"

#include "ir/helper/debug_info.h"
#include "ir/helper/graph.h"
#include "ir/helper/llvm.h"
#include "profile/discriminator.h"

#include <llvm-c/DebugInfo.h>
#include <math.h>

enum { MAX_ALIAS_DEPTH = 100 };

/* What a call to a global value amounts to. */
struct symbol {
    struct pgo_ir_function *function; /* NULL for an intrinsic */
    enum pgo_ir_role role;
    bool is_marker; /* it yields no code and gets no discriminator */
};

struct pgo_ir_reader {
    struct pgo_ir_module *module;
    struct pgo_ir_debug_info debug_info;
    GHashTable *symbols; /* by value */
    LLVMMetadataRef latest_location;
    PGO_VECTOR(struct pgo_ir_instruction) instructions; /* of the block at hand */
};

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
static struct pgo_ir_function *add_symbol(struct pgo_ir_reader *reader, LLVMValueRef value) {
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

static void add_function(struct pgo_ir_reader *reader, LLVMValueRef value) {
    struct pgo_ir_function *function = add_symbol(reader, value);
    if (!function)
        return;
    function->value = value;
    LLVMMetadataRef subprogram = LLVMGetSubprogram(value);
    if (subprogram)
        pgo_ir_debug_info_attach(&reader->debug_info, function, subprogram);
    if (LLVMGetFirstBasicBlock(value)) {
        function->presence = PGO_IR_STANDS_ALONE;
        reader->module->has_debug_info |= function->has_debug_info;
    }
}

/* The program has the alias's name, but a call to it is a call to its target. */
static void add_alias(struct pgo_ir_reader *reader, LLVMValueRef alias) {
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

static void read_block_probe(LLVMValueRef call, struct pgo_ir_instruction *ret) {
    enum { GUID, INDEX, ATTRIBUTES, FACTOR };
    ret->probe_guid = constant_operand(call, GUID);
    ret->probe = constant_operand(call, INDEX);
    ret->percent = (uint8_t)lround(ldexp(100.0 * (double)constant_operand(call, FACTOR), -64));
}

/* Returns false for a marker. */
static bool read_call(struct pgo_ir_reader *reader, LLVMValueRef call, struct pgo_ir_instruction *ret) {
    LLVMValueRef callee = LLVMGetCalledValue(call);
    const struct symbol *symbol = g_hash_table_lookup(reader->symbols, callee);
    /* Inlining declares intrinsics. */
    if (!symbol && LLVMIsAFunction(callee)) {
        add_symbol(reader, callee);
        symbol = g_hash_table_lookup(reader->symbols, callee);
    }
    ret->role = symbol ? symbol->role : PGO_IR_CALL;
    ret->speaks_for_block = ret->role == PGO_IR_CALL;
    if (!symbol) {
        ret->kind = LLVMIsAInlineAsm(callee) ? PGO_SITE_PLAIN : PGO_SITE_INDIRECT_CALL;
    } else if (symbol->function) {
        ret->kind = PGO_SITE_CALL;
        ret->callee = symbol->function;
    } else if (symbol->role == PGO_IR_BLOCK_PROBE) {
        read_block_probe(call, ret);
    }
    return !symbol || !symbol->is_marker;
}

static bool repeats_latest(const struct pgo_ir_reader *reader, const struct pgo_ir_instruction *instruction,
                           LLVMMetadataRef location) {
    if (!reader->instructions.len || instruction->role != PGO_IR_ORDINARY)
        return false;
    const struct pgo_ir_instruction *latest = &reader->instructions.at[reader->instructions.len - 1];
    return !location || (location == reader->latest_location && latest->role == PGO_IR_ORDINARY &&
                         latest->speaks_for_block >= instruction->speaks_for_block);
}

static void read_instruction(struct pgo_ir_reader *reader, LLVMValueRef value, struct pgo_ir_block *block) {
    struct pgo_ir_instruction instruction = {
        .value = value, .kind = PGO_SITE_PLAIN, .speaks_for_block = true};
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
    case LLVMBr:
    case LLVMPHI:
        instruction.speaks_for_block = false;
        break;
    default:
        break;
    }
    block->takes_weights = opcode == LLVMBr || opcode == LLVMSwitch || opcode == LLVMIndirectBr;
    block->is_dead_end = opcode == LLVMUnreachable;

    LLVMMetadataRef location = LLVMInstructionGetDebugLoc(value);
    if (repeats_latest(reader, &instruction, location))
        return;
    reader->latest_location = location;
    instruction.location = pgo_ir_debug_info_location(&reader->debug_info, location);
    /* Those of inlined calls prove nothing: rustc sets some itself. */
    uint32_t discriminator = instruction.location.discriminator;
    if (!pgo_discriminator_is_probe(discriminator)) {
        reader->module->has_discriminators |= discriminator != 0;
    } else if (pgo_ir_is_call(&instruction)) {
        instruction.probe = pgo_discriminator_probe_index(discriminator);
        instruction.percent = pgo_discriminator_probe_percent(discriminator);
    }
    reader->module->has_probes |= instruction.probe != 0;
    PGO_PUSH(reader->instructions, instruction);
}

static void read_block(struct pgo_ir_reader *reader, LLVMValueRef terminator, struct pgo_ir_block *block) {
    *block = (struct pgo_ir_block){.terminator = terminator};
    reader->instructions.len = 0;
    PGO_IR_FOREACH_INSTRUCTION (at, LLVMGetInstructionParent(terminator))
        read_instruction(reader, at, block);
    block->instructions.len = reader->instructions.len;
    block->instructions.at = pgo_arena_copy(&reader->module->arena, reader->instructions.at,
                                            reader->instructions.len * sizeof *reader->instructions.at);
}

struct pgo_error *pgo_ir_read_body(struct pgo_ir_module *module, struct pgo_ir_function *function) {
    struct pgo_ir_graph graph;
    PGO_TRY(pgo_ir_graph_init(&graph, module->unit, function->value));
    struct pgo_ir_body *body = function->body = PGO_ARENA_NEW(&module->arena, struct pgo_ir_body);
    *body = (struct pgo_ir_body){
        function, graph.cfg, pgo_arena_alloc(&module->arena, graph.cfg.block_count * sizeof *body->blocks)};
    for (uint32_t block = 0; block < graph.cfg.block_count; block++)
        read_block(module->reader, graph.terminators.at[block], &body->blocks[block]);
    PGO_FREE(graph.terminators);
    if (!module->reader->debug_info.is_damaged)
        return NULL;
    return pgo_error_advise(
        pgo_error_create("%s: the debug information of %s is damaged, or nests more than %d inlined calls",
                         module->unit->path, function->name->text, PGO_MAX_INLINE_DEPTH),
        "emit it again, before it is optimised");
}

struct pgo_error *pgo_ir_read_all_bodies(struct pgo_ir_module *module) {
    /* Reading adds the functions that are known only as inlined code. */
    for (uint32_t i = 0; i < module->functions.len; i++)
        if (module->functions.at[i]->presence == PGO_IR_STANDS_ALONE && !module->functions.at[i]->body)
            PGO_TRY(pgo_ir_read_body(module, module->functions.at[i]));
    return NULL;
}

void pgo_ir_read_scope_line(struct pgo_ir_module *module, struct pgo_ir_function *function) {
    if (function->body && function->has_debug_info && !function->scope_line)
        function->scope_line =
            pgo_ir_debug_info_scope_line(&module->reader->debug_info, LLVMGetSubprogram(function->value));
}

void pgo_ir_read_probe_descriptors(struct pgo_ir_module *module) {
    LLVMModuleRef ir = module->unit->module;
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

void pgo_ir_read_symbols(struct pgo_ir_module *module, const struct pgo_ir_unit *unit,
                         struct pgo_names *names) {
    *module = (struct pgo_ir_module){.unit = unit, .names = names};
    struct pgo_ir_reader *reader = module->reader = PGO_ARENA_NEW(&module->arena, struct pgo_ir_reader);
    *reader = (struct pgo_ir_reader){.module = module, .symbols = g_hash_table_new(NULL, NULL)};
    pgo_ir_debug_info_init(&reader->debug_info, module, unit->context);

    PGO_IR_FOREACH_FUNCTION (at, unit)
        add_function(reader, at);
    for (LLVMValueRef at = LLVMGetFirstGlobalIFunc(unit->module); at; at = LLVMGetNextGlobalIFunc(at))
        add_symbol(reader, at);
    for (LLVMValueRef at = LLVMGetFirstGlobalAlias(unit->module); at; at = LLVMGetNextGlobalAlias(at))
        add_alias(reader, at);
}
