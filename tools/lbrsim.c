/*
 * A Valgrind tool that acts as an ideal 32-entry LBR and writes perf.data. Run it through ./lbrsim.
 *
 * It sees every taken branch and writes the last 32 after each period of them, as
 * `perf record -b -e br_inst_retired.near_taken:upp` would. The period is jittered by a fixed
 * sequence, so loops do not alias with it and the same run gives the same samples.
 *
 * Valgrind's callbacks carry no context, so the state is global.
 */
#include <pub_tool_basics.h>

#include <pub_tool_aspacemgr.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_machine.h>
#include <pub_tool_options.h>
#include <pub_tool_tooliface.h>
#include <pub_tool_vki.h>

#include <linux/perf_event.h>

#define UNUSED __attribute__((unused))

enum {
    DEPTH = 32,
    MAX_FRAMES = 127, /* the kernel's default perf_event_max_stack */
    MAX_CALLS = 1 << 16,
    MAX_SEGMENTS = 1024,
    PID = 1000, /* fixed, so that recordings repeat */
    FEATURE_BRANCH_STACK = 15,
};

struct file_section {
    ULong offset, size;
};

struct file_header {
    HChar magic[8];
    ULong size, attr_size;
    struct file_section attrs, data, event_types;
    ULong features[4];
};

struct file_attr {
    struct perf_event_attr attr;
    struct file_section ids;
};

enum { DATA_OFFSET = sizeof(struct file_header) + sizeof(struct file_attr) };

/* Options. */
static const HChar *out_path = "perf.data";
static Long period = 10007;
static Bool call_chains;

/* The output file. */
static Int fd;
static HChar buffer[1 << 20];
static SizeT buffered;
static ULong written;

/* The instruction that ran last. Instrumented code stores to it on every way out of a block. */
static struct {
    Addr start, end;
    ULong jump_kind;
} last;

/* The simulated LBR. */
static struct perf_branch_entry ring[DEPTH];
static ULong taken, next_sample = DEPTH;

/* A shadow stack gives exact call chains without frame pointers. */
static struct call {
    Addr return_to, sp;
} calls[MAX_CALLS];
static Int call_depth;

static void flush(void) {
    if (VG_(write)(fd, buffer, (Int)buffered) != (Int)buffered)
        VG_(tool_panic)("cannot write the output");
    buffered = 0;
}

static void put(const void *bytes, SizeT size) {
    if (buffered + size > sizeof buffer)
        flush();
    VG_(memcpy)(buffer + buffered, bytes, size);
    buffered += size;
    written += size;
}

static void put_u64(ULong value) {
    put(&value, sizeof value);
}

static void put_task(void) {
    const UInt pid_and_tid[] = {PID, PID};
    put(pid_and_tid, sizeof pid_and_tid);
}

static void put_record_header(UInt type, SizeT body_size) {
    struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + body_size};
    put(&header, sizeof header);
}

/* A record made of the task, `fields` and a name that is terminated and padded to 8 bytes. */
static void put_named_record(UInt type, const void *fields, SizeT fields_size, const HChar *name) {
    SizeT length = VG_(strlen)(name), padded = VG_ROUNDUP(length + 1, 8);
    put_record_header(type, 8 + fields_size + padded);
    put_task();
    put(fields, fields_size);
    put(name, length);
    put(&(ULong){0}, padded - length);
}

static void put_file_header(ULong data_size) {
    struct file_attr event = {0};
    event.attr = (struct perf_event_attr){
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof event.attr,
        .config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
        .sample_period = period,
        .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_BRANCH_STACK |
                       (call_chains ? PERF_SAMPLE_CALLCHAIN : 0),
        .branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY,
        .exclude_kernel = 1,
        .mmap = 1,
        .mmap2 = 1,
        .comm = 1,
    };
    struct file_header header = {
        .magic = "PERFILE2",
        .size = sizeof header,
        .attr_size = sizeof event,
        .attrs = {sizeof header, sizeof event},
        .data = {DATA_OFFSET, data_size},
        .features = {1 << FEATURE_BRANCH_STACK},
    };
    put(&header, sizeof header);
    put(&event, sizeof event);
}

static void put_mapping_once(Addr address) {
    static Addr seen[MAX_SEGMENTS];
    static Int seen_count;

    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *path = segment ? VG_(am_get_filename)(segment) : NULL;
    if (!path || seen_count == MAX_SEGMENTS)
        return;
    for (Int i = 0; i < seen_count; i++)
        if (seen[i] == segment->start)
            return;
    seen[seen_count++] = segment->start;

    struct {
        ULong start, size, file_offset, device_and_inode[3];
        UInt prot, flags;
    } mapping = {
        .start = segment->start,
        .size = segment->end + 1 - segment->start,
        .file_offset = segment->offset,
        .prot = VKI_PROT_READ | VKI_PROT_EXEC,
        .flags = VKI_MAP_PRIVATE,
    };
    put_named_record(PERF_RECORD_MMAP2, &mapping, sizeof mapping, path);
}

static void put_sample(Addr ip) {
    Int callers = VG_MIN(call_depth, MAX_FRAMES - 1);
    /* Beside the callers, a chain has its length, a context marker and the ip. */
    SizeT chain_size = call_chains ? (3 + callers) * sizeof(ULong) : 0;
    put_record_header(PERF_RECORD_SAMPLE, 3 * sizeof(ULong) + chain_size + sizeof ring);
    put_u64(ip);
    put_task();
    if (call_chains) {
        put_u64(2 + callers);
        put_u64(PERF_CONTEXT_USER);
        put_u64(ip);
        for (Int i = 1; i <= callers; i++)
            put_u64(calls[call_depth - i].return_to);
    }
    put_u64(DEPTH);
    for (Int i = 1; i <= DEPTH; i++)
        put(&ring[(taken - i) % DEPTH], sizeof *ring);
}

/* Pops by stack pointer, not at returns, so that longjmp and exceptions unwind too. */
static void track_calls(Addr sp) {
    while (call_depth && calls[call_depth - 1].sp < sp)
        call_depth--;
    if (last.jump_kind == Ijk_Call && call_depth < MAX_CALLS)
        calls[call_depth++] = (struct call){last.end, sp};
}

static VG_REGPARM(2) void enter_block(Addr to, Addr sp) {
    static UInt seed = 1;

    Bool falls_through = to == last.end && last.jump_kind != Ijk_Call;
    Bool repeats = to == last.start; /* Valgrind runs a `rep` prefix as a loop */
    if (falls_through || repeats || !last.start)
        return;
    if (call_chains)
        track_calls(sp);
    ring[taken++ % DEPTH] = (struct perf_branch_entry){.from = last.start, .to = to, .predicted = 1};
    if (taken < next_sample)
        return;
    next_sample += period - period / 8 + (VG_(random)(&seed) >> 8) % (period / 4 + 1);
    put_sample(to);
}

static void add_store(IRSB *block, void *where, ULong value) {
    addStmtToIRSB(block, IRStmt_Store(Iend_LE, mkIRExpr_HWord((HWord)where), mkIRExpr_HWord(value)));
}

static void add_leaving(IRSB *block, const IRStmt *mark, IRJumpKind jump_kind) {
    add_store(block, &last.start, mark->Ist.IMark.addr);
    add_store(block, &last.end, mark->Ist.IMark.addr + mark->Ist.IMark.len);
    add_store(block, &last.jump_kind, jump_kind);
}

static void add_entering(IRSB *block, Addr entry, const VexGuestLayout *layout) {
    IRTemp sp = newIRTemp(block->tyenv, Ity_I64);
    addStmtToIRSB(block, IRStmt_WrTmp(sp, IRExpr_Get(layout->offset_SP, Ity_I64)));
    IRExpr **args = mkIRExprVec_2(mkIRExpr_HWord(entry), IRExpr_RdTmp(sp));
    IRDirty *call = unsafeIRDirty_0_N(2, "enter_block", VG_(fnptr_to_fnentry)(enter_block), args);
    addStmtToIRSB(block, IRStmt_Dirty(call));
}

static IRSB *instrument(UNUSED VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        UNUSED const VexGuestExtents *extents, UNUSED const VexArchInfo *host,
                        UNUSED IRType guest_word, UNUSED IRType host_word) {
    IRSB *out = deepCopyIRSBExceptStmts(in);
    const IRStmt *mark = NULL; /* opens the current guest instruction */
    for (Int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_Exit && mark)
            add_leaving(out, mark, statement->Ist.Exit.jk);
        addStmtToIRSB(out, statement);
        if (statement->tag != Ist_IMark)
            continue;
        if (!mark) {
            put_mapping_once(statement->Ist.IMark.addr);
            add_entering(out, statement->Ist.IMark.addr, layout);
        }
        mark = statement;
    }
    if (mark)
        add_leaving(out, mark, in->jumpkind);
    return out;
}

/* Valgrind 3.19 aborts on Clang's DWARF 5, and nothing here needs symbols: the link replaces its reader. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,misc-use-internal-linkage): `ld --wrap` looks for this name
ULong __wrap_vgPlain_di_notify_mmap(UNUSED Addr address, UNUSED Bool allow_file_view, UNUSED Int use_fd) {
    return 0;
}

static void silence_child(UNUSED ThreadId thread) {
    VG_(close)(fd);
    fd = VG_(fd_open)("/dev/null", VKI_O_WRONLY, 0);
}

static void start(void) {
    /* One guest branch ends one block, so a block's entry sees every branch. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_unroll_thresh = 0;

    fd = VG_(fd_open)(out_path, VKI_O_CREAT | VKI_O_TRUNC | VKI_O_WRONLY, 0644);
    if (fd < 0)
        VG_(fmsg_bad_option)("--out", "cannot create %s\n", out_path);
    VG_(atfork)(NULL, NULL, silence_child);

    put_file_header(0); /* a size of 0 marks the file as unfinished */
    put_named_record(PERF_RECORD_COMM, NULL, 0, "lbrsim");
    Addr starts[MAX_SEGMENTS];
    for (Int i = VG_(am_get_segment_starts)(SkFileC, starts, MAX_SEGMENTS); i > 0; i--)
        if (VG_(am_find_nsegment)(starts[i - 1])->hasX)
            put_mapping_once(starts[i - 1]);
}

static void finish(UNUSED Int exit_code) {
    ULong data_size = written - DATA_OFFSET;
    struct file_section branch_stack_feature = {.offset = written + sizeof branch_stack_feature, .size = 0};
    put(&branch_stack_feature, sizeof branch_stack_feature);
    flush();
    VG_(lseek)(fd, 0, VKI_SEEK_SET);
    put_file_header(data_size);
    flush();
}

static Bool take_option(const HChar *arg) {
    return VG_STR_CLO(arg, "--out", out_path) || VG_BINT_CLO(arg, "--period", period, 8, 1 << 30) ||
           VG_BOOL_CLO(arg, "--call-chains", call_chains);
}

static void no_help(void) {}

static void describe(void) {
    VG_(details_name)("lbrsim");
    VG_(details_description)("an ideal LBR");
    VG_(details_copyright_author)("");
    VG_(details_bug_reports_to)("");
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, no_help, no_help);
}

VG_DETERMINE_INTERFACE_VERSION(describe)
