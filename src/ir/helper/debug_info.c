#include "ir/helper/debug_info.h"

#include <llvm-c/Core.h>
#include <llvm-c/DebugInfo.h>

/* Operands that LLVM-C has no getters for. */
enum { BLOCK_PARENT = 1, SUBPROGRAM_NAME = 2, SUBPROGRAM_LINKAGE_NAME = 3 };

/* Each `else if` opens two scopes, so real chains are long; only a cycle is this long. */
enum { MAX_SCOPE_DEPTH = 1 << 20 };

struct pgo_ir_scope {
    struct pgo_ir_function *function;
    LLVMMetadataRef file_node;
    const struct pgo_name *file;
    uint32_t discriminator;
};

struct call_site {
    struct pgo_ir_location location;
    uint32_t depth;
};

void pgo_ir_debug_info_init(struct pgo_ir_debug_info *info, struct pgo_ir_module *module,
                            LLVMContextRef context) {
    *info = (struct pgo_ir_debug_info){.module = module,
                                       .context = context,
                                       .scopes = g_hash_table_new(NULL, NULL),
                                       .call_sites = g_hash_table_new(NULL, NULL)};
}

static LLVMValueRef operand(const struct pgo_ir_debug_info *info, LLVMMetadataRef node, unsigned index) {
    return LLVMGetOperand(LLVMMetadataAsValue(info->context, node), index);
}

/* NULL if it is absent or empty. */
static const struct pgo_name *name_operand(const struct pgo_ir_debug_info *info, LLVMMetadataRef node,
                                           unsigned index) {
    LLVMValueRef string = operand(info, node, index);
    unsigned len = 0;
    const char *text = string ? LLVMGetMDString(string, &len) : NULL;
    return len ? pgo_ir_profile_name(info->module, text, len) : NULL;
}

/* For numbers that are neither operands nor have getters, the printed node is the only stable interface. */
static uint32_t printed_field(const struct pgo_ir_debug_info *info, LLVMMetadataRef node, const char *label) {
    char *text = LLVMPrintValueToString(LLVMMetadataAsValue(info->context, node));
    const char *field = g_strrstr(text, label);
    uint32_t value = field ? strtoul(field + strlen(label), NULL, 10) : 0;
    LLVMDisposeMessage(text);
    return value;
}

/* Remembers `node` as a scope in the same function as `outer`. */
static const struct pgo_ir_scope *add_scope(struct pgo_ir_debug_info *info, LLVMMetadataRef node,
                                            const struct pgo_ir_scope *outer) {
    struct pgo_ir_scope scope = *outer;
    scope.file_node = LLVMDIScopeGetFile(node);
    if (!scope.file || scope.file_node != outer->file_node) {
        unsigned len = 0;
        const char *text = scope.file_node ? LLVMDIFileGetFilename(scope.file_node, &len) : NULL;
        scope.file = pgo_names_intern(info->module->names, len ? text : "", len);
    }
    bool has_discriminator = LLVMGetMetadataKind(node) == LLVMDILexicalBlockFileMetadataKind;
    scope.discriminator = has_discriminator ? printed_field(info, node, "discriminator: ") : 0;
    struct pgo_ir_scope *kept = pgo_arena_copy(&info->module->arena, &scope, sizeof scope);
    g_hash_table_insert(info->scopes, node, kept);
    return kept;
}

static const struct pgo_ir_scope *add_subprogram(struct pgo_ir_debug_info *info,
                                                 struct pgo_ir_function *function, LLVMMetadataRef node) {
    const struct pgo_name *linkage_name = name_operand(info, node, SUBPROGRAM_LINKAGE_NAME);
    function->probe_name = linkage_name ?: name_operand(info, node, SUBPROGRAM_NAME) ?: function->name;
    if (linkage_name || !function->name->len)
        function->name = function->probe_name;
    function->has_debug_info = true;
    function->line = LLVMDISubprogramGetLine(node);
    return add_scope(info, node, &(struct pgo_ir_scope){.function = function});
}

void pgo_ir_debug_info_attach(struct pgo_ir_debug_info *info, struct pgo_ir_function *function,
                              LLVMMetadataRef subprogram) {
    if (LLVMGetMetadataKind(subprogram) != LLVMDISubprogramMetadataKind) {
        info->is_damaged = true;
        return;
    }
    add_subprogram(info, function, subprogram);
}

uint32_t pgo_ir_debug_info_scope_line(const struct pgo_ir_debug_info *info, LLVMMetadataRef subprogram) {
    return printed_field(info, subprogram, ", scopeLine: ");
}

/* Reads `node`, and the scopes around it as far as one that is known or is a function. NULL if there is none.
 */
static const struct pgo_ir_scope *read_scopes(struct pgo_ir_debug_info *info, LLVMMetadataRef node) {
    const struct pgo_ir_scope *scope = NULL;
    info->unknown_scopes.len = 0;
    while (node && !(scope = g_hash_table_lookup(info->scopes, node)) &&
           info->unknown_scopes.len < MAX_SCOPE_DEPTH) {
        LLVMMetadataKind kind = LLVMGetMetadataKind(node);
        if (kind == LLVMDISubprogramMetadataKind)
            scope = add_subprogram(info, pgo_ir_module_add_function(info->module, "", 0), node);
        if (kind != LLVMDILexicalBlockMetadataKind && kind != LLVMDILexicalBlockFileMetadataKind)
            break;
        PGO_PUSH(info->unknown_scopes, node);
        LLVMValueRef parent = operand(info, node, BLOCK_PARENT);
        node = parent ? LLVMValueAsMetadata(parent) : NULL;
    }
    for (uint32_t i = info->unknown_scopes.len; scope && i--;)
        scope = add_scope(info, info->unknown_scopes.at[i], scope);
    return scope;
}

static const struct pgo_ir_scope *find_scope(struct pgo_ir_debug_info *info, LLVMMetadataRef node) {
    if (node != info->latest.node) {
        info->latest.node = node;
        info->latest.scope = read_scopes(info, node);
    }
    return info->latest.scope;
}

static const struct call_site *find_call_site(struct pgo_ir_debug_info *info, LLVMMetadataRef node,
                                              uint32_t frames_within);

/* `frames_within` counts the inlined frames that led here, which bounds the recursion. */
static struct call_site read_location(struct pgo_ir_debug_info *info, LLVMMetadataRef node,
                                      uint32_t frames_within) {
    const struct pgo_ir_scope *scope = find_scope(info, LLVMDILocationGetScope(node));
    LLVMMetadataRef inlined_at = LLVMDILocationGetInlinedAt(node);
    const struct call_site *caller = inlined_at ? find_call_site(info, inlined_at, frames_within + 1) : NULL;
    if (!scope || (inlined_at && !caller)) {
        info->is_damaged = true;
        return (struct call_site){0};
    }
    return (struct call_site){.location = {.function = scope->function,
                                           .file = scope->file,
                                           .inlined_at = caller ? &caller->location : NULL,
                                           .line = LLVMDILocationGetLine(node),
                                           .column = LLVMDILocationGetColumn(node),
                                           .discriminator = scope->discriminator},
                              .depth = caller ? caller->depth + 1 : 0};
}

static const struct call_site *find_call_site(struct pgo_ir_debug_info *info, LLVMMetadataRef node,
                                              uint32_t frames_within) {
    struct call_site *known = g_hash_table_lookup(info->call_sites, node);
    if (known || frames_within > PGO_MAX_INLINE_DEPTH ||
        LLVMGetMetadataKind(node) != LLVMDILocationMetadataKind)
        return known;
    struct call_site site = read_location(info, node, frames_within);
    if (!site.location.function || site.depth >= PGO_MAX_INLINE_DEPTH)
        return NULL;
    known = pgo_arena_copy(&info->module->arena, &site, sizeof site);
    g_hash_table_insert(info->call_sites, node, known);
    return known;
}

struct pgo_ir_location pgo_ir_debug_info_location(struct pgo_ir_debug_info *info, LLVMMetadataRef node) {
    return node && !info->is_damaged ? read_location(info, node, 0).location : (struct pgo_ir_location){0};
}
