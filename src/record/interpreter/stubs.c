#include "record/interpreter/stubs.h"

#include "record/interpreter/effects.h"
#include "record/interpreter/native.h"

enum { MAX_STUB_SIZE = 256 };

void pgo_native_stubs_init(struct pgo_native_stubs *stubs, struct pgo_executable *memory) {
    stubs->by_encoding =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    stubs->memory = memory;
}

void pgo_native_stubs_deinit(struct pgo_native_stubs *stubs) {
    g_hash_table_unref(stubs->by_encoding);
}

/* An instruction whose memory operand, if any, is the machine's `operand`. */
struct relocated {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    size_t length;
    ZydisRegister machine; /* the register that points there */
};

static bool uses_register(const struct pgo_full_instruction *instruction, int number) {
    for (int i = 0; i < instruction->is.operand_count; i++)
        if (instruction->operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            pgo_general_register(instruction->operands[i].reg.value) == number)
            return true;
    return false;
}

/* Copies the instruction with `rm` as the whole of its address, and without the prefixes for segments,
 * address size and locking. */
static size_t copy_with_address(const struct pgo_full_instruction *instruction, uint8_t rm, uint8_t *bytes) {
    static const uint8_t dropped[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x67, 0xf0};
    const ZydisDecodedInstructionRaw *raw = &instruction->is.raw;
    size_t length = 0;
    for (size_t i = 0; i < raw->modrm.offset; i++) {
        uint8_t byte = instruction->bytes[i];
        /* A REX prefix counts only as the last, and must not become that. */
        bool is_stray_rex = byte >> 4 == 4 && i + 1 < raw->prefix_count;
        if (i >= raw->prefix_count || !(is_stray_rex || memchr(dropped, byte, sizeof dropped)))
            bytes[length++] = byte;
    }
    bytes[length++] = raw->modrm.reg << 3 | rm;
    size_t rest =
        raw->modrm.offset + 1 + !!(instruction->is.attributes & ZYDIS_ATTRIB_HAS_SIB) + raw->disp.size / 8;
    memcpy(bytes + length, instruction->bytes + rest, instruction->is.length - rest);
    return length + instruction->is.length - rest;
}

static bool relocate(const struct pgo_full_instruction *instruction, struct relocated *result) {
    /* Each can be a base with no further bytes, whether or not a prefix turns it into R9 to R15. */
    static const uint8_t candidates[] = {PGO_RDI, PGO_RSI, PGO_RDX, PGO_RCX, PGO_RBX};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (pgo_instruction_memory(instruction)) {
            struct pgo_full_instruction copy;
            result->length = copy_with_address(instruction, candidates[i], result->bytes);
            if (ZYAN_FAILED(pgo_instruction_decode(result->bytes, result->length, &copy)) ||
                copy.is.mnemonic != instruction->is.mnemonic || copy.is.length != result->length)
                return false;
            result->machine = pgo_instruction_memory(&copy)->mem.base;
        } else {
            result->length = instruction->is.length;
            memcpy(result->bytes, instruction->bytes, result->length);
            result->machine = ZYDIS_REGISTER_RAX + candidates[i];
        }
        if (!uses_register(instruction, pgo_general_register(result->machine)))
            return true;
    }
    return false;
}

struct assembler {
    uint8_t bytes[MAX_STUB_SIZE];
    size_t length;
    ZydisRegister machine;
    bool has_failed;
};

static void emit_bytes(struct assembler *out, const void *bytes, size_t length) {
    out->has_failed |= length > sizeof out->bytes - out->length;
    if (out->has_failed)
        return;
    memcpy(out->bytes + out->length, bytes, length);
    out->length += length;
}

static void emit(struct assembler *out, ZydisMnemonic mnemonic, ZydisEncoderOperand first,
                 ZydisEncoderOperand second) {
    ZydisEncoderRequest request = {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64,
                                   .mnemonic = mnemonic,
                                   .operand_count = !!first.type + !!second.type,
                                   .operands = {first, second}};
    bool needs_evex = false;
    for (int i = 0; i < request.operand_count; i++)
        needs_evex |= pgo_vector_register(request.operands[i].reg.value) >= 16 ||
                      ZydisRegisterGetClass(request.operands[i].reg.value) == ZYDIS_REGCLASS_ZMM;
    if (needs_evex) {
        request.allowed_encodings = ZYDIS_ENCODABLE_ENCODING_EVEX;
        request.operands[1] =
            (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = ZYDIS_REGISTER_K0};
        request.operands[request.operand_count++] = second;
    }
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZyanUSize length = sizeof bytes;
    out->has_failed |= ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes, &length));
    emit_bytes(out, bytes, length);
}

static const ZydisEncoderOperand none = {0};

static ZydisEncoderOperand named(ZydisRegister name) {
    return (ZydisEncoderOperand){.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg.value = name};
}

static ZydisEncoderOperand field(const struct assembler *out, size_t offset, size_t size) {
    return (ZydisEncoderOperand){
        .type = ZYDIS_OPERAND_TYPE_MEMORY,
        .mem = {.base = out->machine,
                .displacement = (int64_t)(offset - offsetof(struct pgo_machine, operand)),
                .size = size}};
}

/* Loads or stores a register. Vectors move at their own width and in the instruction's own encoding, since
 * mixing those is slow. */
static void emit_transfer(struct assembler *out, ZydisRegister name, bool is_legacy, bool is_load) {
    int general = pgo_general_register(name), vector = pgo_vector_register(name);
    ZydisMnemonic mnemonic;
    ZydisEncoderOperand home;
    if (general >= 0) {
        name = ZYDIS_REGISTER_RAX + general;
        mnemonic = ZYDIS_MNEMONIC_MOV;
        home = field(out, offsetof(struct pgo_machine, registers) + general * sizeof(uint64_t), 8);
    } else if (vector >= 0) {
        mnemonic = is_legacy ? ZYDIS_MNEMONIC_MOVUPS : ZYDIS_MNEMONIC_VMOVUPS;
        home = field(out, offsetof(struct pgo_machine, vectors) + (size_t)vector * PGO_VECTOR_SIZE,
                     ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, name) / 8);
    } else if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_MASK) {
        mnemonic = ZYDIS_MNEMONIC_KMOVQ;
        home =
            field(out, offsetof(struct pgo_machine, masks) + ZydisRegisterGetId(name) * sizeof(uint64_t), 8);
    } else {
        return;
    }
    emit(out, mnemonic, is_load ? named(name) : home, is_load ? home : named(name));
}

static void emit_operands(struct assembler *out, const struct pgo_full_instruction *instruction,
                          bool is_load) {
    bool is_legacy = instruction->is.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;
    /* A narrow load clears the rest of a register, so of two that name the same one, the wider goes last. */
    for (int width = 0; width <= 512; width = width ? 2 * width : 256)
        for (int i = 0; i < instruction->is.operand_count; i++) {
            const ZydisDecodedOperand *operand = &instruction->operands[i];
            if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
                continue;
            int own = ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
            if ((own < 256 ? 0 : own) == width &&
                (is_load || (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)))
                emit_transfer(out, operand->reg.value, is_legacy, is_load);
        }
}

static void emit_callee_saved(struct assembler *out, const struct pgo_full_instruction *instruction,
                              bool is_push) {
    static const uint8_t saved[] = {PGO_RBX, PGO_RBP, PGO_R12, PGO_R13, PGO_R14, PGO_R15};
    for (size_t i = 0; i < G_N_ELEMENTS(saved); i++) {
        int number = saved[is_push ? i : G_N_ELEMENTS(saved) - 1 - i];
        if (uses_register(instruction, number) || pgo_general_register(out->machine) == number)
            emit(out, is_push ? ZYDIS_MNEMONIC_PUSH : ZYDIS_MNEMONIC_POP, named(ZYDIS_REGISTER_RAX + number),
                 none);
    }
}

static void assemble(struct assembler *out, const struct pgo_full_instruction *instruction,
                     const struct relocated *relocated, const struct pgo_native_stub *stub,
                     bool writes_flags) {
    static const uint8_t flags_from_ax[] = {0x04, 0x7f, 0x9e};     /* add $127, %al; sahf */
    static const uint8_t flags_to_ax[] = {0x9f, 0x0f, 0x90, 0xc0}; /* lahf; seto %al */
    ZydisEncoderOperand flags = field(out, offsetof(struct pgo_machine, flags.values), 2);
    ZydisEncoderOperand x87 =
        field(out, offsetof(struct pgo_machine, x87), sizeof(struct user_fpregs_struct));

    emit_callee_saved(out, instruction, true);
    if (out->machine != ZYDIS_REGISTER_RDI)
        emit(out, ZYDIS_MNEMONIC_MOV, named(out->machine), named(ZYDIS_REGISTER_RDI));
    if (stub->uses_x87) {
        emit(out, ZYDIS_MNEMONIC_STMXCSR, field(out, offsetof(struct pgo_machine, x87.mxcsr), 4), none);
        emit(out, ZYDIS_MNEMONIC_FXRSTOR64, x87, none);
    }
    if (writes_flags || stub->tested_flags) {
        emit(out, ZYDIS_MNEMONIC_MOVZX, named(ZYDIS_REGISTER_EAX), flags);
        emit_bytes(out, flags_from_ax, sizeof flags_from_ax);
    }
    emit_operands(out, instruction, true);
    emit_bytes(out, relocated->bytes, relocated->length);
    emit_operands(out, instruction, false);
    if (writes_flags) {
        emit_bytes(out, flags_to_ax, sizeof flags_to_ax);
        emit(out, ZYDIS_MNEMONIC_MOV, flags, named(ZYDIS_REGISTER_AX));
    }
    if (stub->uses_x87) {
        emit(out, ZYDIS_MNEMONIC_FXSAVE64, x87, none);
        emit(out, ZYDIS_MNEMONIC_FNINIT, none, none);
    }
    if (stub->uses_vectors && instruction->is.avx.vector_length > 128)
        emit(out, ZYDIS_MNEMONIC_VZEROUPPER, none, none);
    emit_callee_saved(out, instruction, false);
    emit(out, ZYDIS_MNEMONIC_RET, none, none);
}

static struct pgo_native_stub describe(const struct pgo_full_instruction *instruction,
                                       const struct pgo_effects *effects) {
    const ZydisDecodedInstruction *is = &instruction->is;
    const ZydisDecodedOperand *memory = pgo_instruction_memory(instruction);
    struct pgo_native_stub stub = {
        .memory_size = memory ? memory->size / 8 : 0,

        .stores = effects->store_size,
        .uses_vectors =
            ((effects->reads | effects->writes) & ~PGO_PLACES_GENERAL) || effects->may_raise_exceptions,
        .uses_x87 = pgo_instruction_uses_x87(instruction),
    };
    if (is->mnemonic == ZYDIS_MNEMONIC_FNSTENV || is->mnemonic == ZYDIS_MNEMONIC_FLDENV)
        stub.memory_size = PGO_X87_WORDS_SIZE;
    if (is->cpu_flags) {
        stub.tested_flags = pgo_flags_from_rflags(is->cpu_flags->tested);
        stub.undefined_flags = pgo_flags_from_rflags(is->cpu_flags->undefined);
    }
    /* By a count of zero, these change no flag. */
    bool may_keep_flags =
        is->meta.category == ZYDIS_CATEGORY_SHIFT || is->meta.category == ZYDIS_CATEGORY_ROTATE;
    stub.settled_flags = may_keep_flags ? 0 : effects->flags;

    for (int i = 0; i < is->operand_count && is->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY; i++) {
        const ZydisDecodedOperand *target = &instruction->operands[i];
        if (target->type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(target->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) ||
            pgo_vector_register(target->reg.value) < 0)
            continue;
        stub.cleared_vector = pgo_vector_register(target->reg.value);
        stub.cleared_from =
            ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, target->reg.value) / 8 % PGO_VECTOR_SIZE;
    }
    return stub;
}

const struct pgo_native_stub *pgo_native_stubs_get(struct pgo_native_stubs *stubs,
                                                   const struct pgo_full_instruction *instruction) {
    struct relocated relocated;
    if (!stubs->memory->mapping || !pgo_can_run_natively(instruction) || !relocate(instruction, &relocated))
        return NULL;
    g_autoptr(GBytes) encoding = g_bytes_new(relocated.bytes, relocated.length);
    struct pgo_native_stub *stub = g_hash_table_lookup(stubs->by_encoding, encoding);
    if (stub)
        return stub;

    struct pgo_effects effects = pgo_effects_of(instruction);
    struct pgo_native_stub made = describe(instruction, &effects);
    struct assembler code = {.machine = relocated.machine};
    assemble(&code, instruction, &relocated, &made, effects.flags);
    if (code.has_failed || !(made.run = pgo_executable_append(stubs->memory, code.bytes, code.length)))
        return NULL;
    stub = g_memdup2(&made, sizeof made);
    g_hash_table_insert(stubs->by_encoding, g_steal_pointer(&encoding), stub);
    return stub;
}
