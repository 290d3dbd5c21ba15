#include "record/interpreter/native.h"

#include "record/interpreter/effects.h"
#include "record/interpreter/stubs.h"
#include "record/interpreter/xsave.h"

#include <xmmintrin.h>

#define HAS(feature) __builtin_cpu_supports(feature)
#define SETS(first, last) ZYDIS_ISA_SET_##first... ZYDIS_ISA_SET_##last

static bool has_avx512_set(ZydisISASet set) {
    /* The stubs themselves need these. */
    if (!HAS("avx512f") || !HAS("avx512vl") || !HAS("avx512bw") || !HAS("avx512dq") || !HAS("avx512cd"))
        return false;
    switch (set) {
    case SETS(AVX512BW_128, AVX512DQ_SCALAR):
    case SETS(AVX512F_128, AVX512F_SCALAR):
        return true;
    case SETS(AVX512_BF16_128, AVX512_BF16_512):
        return HAS("avx512bf16");
    case SETS(AVX512_BITALG_128, AVX512_BITALG_512):
        return HAS("avx512bitalg");
    case SETS(AVX512_GFNI_128, AVX512_GFNI_512):
        return HAS("gfni");
    case SETS(AVX512_IFMA_128, AVX512_IFMA_512):
        return HAS("avx512ifma");
    case SETS(AVX512_VAES_128, AVX512_VAES_512):
        return HAS("vaes");
    case SETS(AVX512_VBMI2_128, AVX512_VBMI2_512):
        return HAS("avx512vbmi2");
    case SETS(AVX512_VBMI_128, AVX512_VBMI_512):
        return HAS("avx512vbmi");
    case SETS(AVX512_VNNI_128, AVX512_VNNI_512):
        return HAS("avx512vnni");
    case SETS(AVX512_VPCLMULQDQ_128, AVX512_VPCLMULQDQ_512):
        return HAS("vpclmulqdq");
    case SETS(AVX512_VPOPCNTDQ_128, AVX512_VPOPCNTDQ_512):
        return HAS("avx512vpopcntdq");
    default:
        return false;
    }
}

/* A program may well reach an instruction that the processor lacks, to catch the signal or to die of it. */
static bool has_set(ZydisISASet set) {
    const struct {
        ZydisISASet set;
        bool is_present;
    } sets[] = {
        {ZYDIS_ISA_SET_I86, true},
        {ZYDIS_ISA_SET_I186, true},
        {ZYDIS_ISA_SET_I386, true},
        {ZYDIS_ISA_SET_I486REAL, true},
        {ZYDIS_ISA_SET_PENTIUMREAL, true},
        {ZYDIS_ISA_SET_PPRO, true},
        {ZYDIS_ISA_SET_LONGMODE, true},
        {ZYDIS_ISA_SET_LAHF, true},
        {ZYDIS_ISA_SET_CMOV, true},
        {ZYDIS_ISA_SET_X87, true},
        {ZYDIS_ISA_SET_FCMOV, true},
        {ZYDIS_ISA_SET_SSE, true},
        {ZYDIS_ISA_SET_SSE2, true},
        {ZYDIS_ISA_SET_SSE3, HAS("sse3")},
        {ZYDIS_ISA_SET_SSE3X87, HAS("sse3")},
        {ZYDIS_ISA_SET_SSSE3, HAS("ssse3")},
        {ZYDIS_ISA_SET_SSE4, HAS("sse4.1")},
        {ZYDIS_ISA_SET_SSE42, HAS("sse4.2")},
        {ZYDIS_ISA_SET_SSE4A, HAS("sse4a")},
        {ZYDIS_ISA_SET_CMPXCHG16B, HAS("x86-64-v2")},
        {ZYDIS_ISA_SET_POPCNT, HAS("popcnt")},
        {ZYDIS_ISA_SET_LZCNT, HAS("lzcnt")},
        {ZYDIS_ISA_SET_MOVBE, HAS("movbe")},
        {ZYDIS_ISA_SET_BMI1, HAS("bmi")},
        {ZYDIS_ISA_SET_BMI2, HAS("bmi2")},
        {ZYDIS_ISA_SET_ADOX_ADCX, HAS("adx")},
        {ZYDIS_ISA_SET_AES, HAS("aes")},
        {ZYDIS_ISA_SET_PCLMULQDQ, HAS("pclmul")},
        {ZYDIS_ISA_SET_SHA, HAS("sha")},
        {ZYDIS_ISA_SET_GFNI, HAS("gfni")},
        {ZYDIS_ISA_SET_AVX, HAS("avx") && HAS("pclmul")},
        {ZYDIS_ISA_SET_AVX2, HAS("avx2")},
        {ZYDIS_ISA_SET_FMA, HAS("fma")},
        {ZYDIS_ISA_SET_F16C, HAS("f16c")},
        {ZYDIS_ISA_SET_AVXAES, HAS("avx") && HAS("aes")},
        {ZYDIS_ISA_SET_AVX_GFNI, HAS("avx") && HAS("gfni")},
        {ZYDIS_ISA_SET_AVX_VNNI, HAS("avxvnni")},
        {ZYDIS_ISA_SET_VAES, HAS("vaes")},
        {ZYDIS_ISA_SET_VPCLMULQDQ, HAS("vpclmulqdq")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        if (sets[i].set == set)
            return sets[i].is_present;
    return has_avx512_set(set);
}

static bool fits_stub(const struct pgo_full_instruction *instruction, const ZydisDecodedOperand *operand) {
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM &&
               operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand == pgo_instruction_memory(instruction) &&
               operand->size && operand->size <= 8 * PGO_MAX_ACCESS;
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    ZydisRegister name = operand->reg.value;
    if (pgo_general_register(name) >= 0)
        return pgo_general_register(name) != PGO_RSP;
    ZydisRegisterClass class = ZydisRegisterGetClass(name);
    return pgo_vector_register(name) >= 0 || class == ZYDIS_REGCLASS_MASK || class == ZYDIS_REGCLASS_FLAGS ||
           (name >= ZYDIS_REGISTER_ST0 && name <= ZYDIS_REGISTER_X87TAG);
}

bool pgo_can_run_natively(const struct pgo_full_instruction *instruction) {
    switch (instruction->is.mnemonic) {
    case ZYDIS_MNEMONIC_DIV: /* these can trap */
    case ZYDIS_MNEMONIC_IDIV:
    case ZYDIS_MNEMONIC_BT: /* these reach beyond their operand */
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
        return false;
    case ZYDIS_MNEMONIC_FLDENV:
    case ZYDIS_MNEMONIC_FNSTENV:
        if (instruction->operands[0].size != 8 * PGO_X87_ENVIRONMENT_SIZE)
            return false;
        break;
    default:
        break;
    }
    for (int i = 0; i < instruction->is.operand_count; i++)
        if (!fits_stub(instruction, &instruction->operands[i]))
            return false;
    /* Compilers use tzcnt on any processor, since older ones take it for bsf. */
    return pgo_instruction_only_computes(instruction) &&
           (instruction->is.mnemonic == ZYDIS_MNEMONIC_TZCNT || has_set(instruction->is.meta.isa_set));
}

enum { X87_EXCEPTIONS = 0x3f };

/* With a constant `size`, the memory operand moves in one piece. */
PGO_INLINE enum pgo_op_step run_stub(struct pgo_machine *machine, const struct pgo_op *op, size_t size) {
    const struct pgo_native_stub *stub = op->stub;
    if (stub->uses_vectors)
        PGO_TRY_STEP(pgo_need_vectors(machine));
    /* Unmasked x87 exceptions would be raised in this process. */
    if ((machine->flags.unknown & stub->tested_flags) ||
        (stub->uses_x87 && (~machine->x87.cwd & X87_EXCEPTIONS)))
        return PGO_STEP_UNKNOWN;

    /* Even a store loads first, since a mask may keep some of the bytes. */
    uint64_t address = size ? pgo_operand_address(machine, op) : 0;
    if (size) {
        const void *bytes = pgo_view_load(&machine->view, address, size);
        if (!bytes)
            return machine->view.failure;
        memcpy(machine->operand, bytes, size);
    }
    stub->run(machine->operand);
    if (G_UNLIKELY(machine->trapping_exceptions) && (_mm_getcsr() & machine->trapping_exceptions))
        return PGO_END(FAULT);

    machine->flags.unknown = (machine->flags.unknown & ~stub->settled_flags) | stub->undefined_flags;
    if (stub->cleared_from) {
        uint8_t *vector = machine->vectors[stub->cleared_vector];
        if (stub->cleared_from == PGO_XMM_SIZE)
            memset(vector + PGO_XMM_SIZE, 0, PGO_XMM_SIZE);
        memset(vector + PGO_VECTOR_SIZE / 2, 0, PGO_VECTOR_SIZE / 2);
    }
    if (size == PGO_X87_WORDS_SIZE && stub->stores)
        PGO_TRY_STEP(pgo_view_write(&machine->view, address + size, PGO_X87_ENVIRONMENT_SIZE - size, NULL));
    return size && stub->stores ? pgo_view_store(&machine->view, address, size, machine->operand)
                                : PGO_STEP_NEXT;
}
PGO_HANDLER(run_in_registers, run_stub(machine, op, 0))
PGO_HANDLER(run_on_4_bytes, run_stub(machine, op, 4))
PGO_HANDLER(run_on_8_bytes, run_stub(machine, op, 8))
PGO_HANDLER(run_on_16_bytes, run_stub(machine, op, 16))
PGO_HANDLER(run_on_any_bytes, run_stub(machine, op, op->stub->memory_size))

pgo_handler *pgo_native_handler(const struct pgo_native_stub *stub) {
    switch (stub->memory_size) {
    case 0:
        return run_in_registers;
    case 4:
        return run_on_4_bytes;
    case 8:
        return run_on_8_bytes;
    case 16:
        return run_on_16_bytes;
    default:
        return run_on_any_bytes;
    }
}
