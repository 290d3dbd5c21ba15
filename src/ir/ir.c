#include "ir/ir.h"

#include "ir/launch.h"
#include "ir/protocol.h"

/* Turns one module's description into outlines. */
struct receiver {
    struct pgo_outlines *outlines;
    struct pgo_cursor in;
    PGO_VECTOR(struct pgo_outline *) functions;
    pgo_edges edges;
    pgo_marks marks;
};

static void receiver_deinit(struct receiver *receiver) {
    PGO_FREE(receiver->functions);
    PGO_FREE(receiver->edges);
    PGO_FREE(receiver->marks);
}

static uint32_t receive_u32(struct pgo_cursor *in) {
    return pgo_ir_receive_number(in, (uint64_t)UINT32_MAX + 1);
}

static struct pgo_outline *receive_function(struct pgo_outlines *outlines, struct pgo_cursor *in) {
    uint32_t len;
    const char *text = pgo_ir_receive_string(in, &len);
    const struct pgo_name *name = pgo_names_intern(outlines->names, text, len);
    enum pgo_ir_presence presence = pgo_ir_receive_number(in, PGO_IR_STANDS_ALONE + 1);
    struct pgo_spot declaration = {.line = receive_u32(in)};
    uint64_t checksum = pgo_ir_receive_number(in, UINT64_MAX);
    if (presence == PGO_IR_REFERRED)
        return pgo_outlines_refer(outlines, name);
    struct pgo_outline *outline = pgo_outlines_define(outlines, name, declaration, checksum);
    outline->stands_alone |= presence == PGO_IR_STANDS_ALONE;
    return outline;
}

static void receive_mark(struct receiver *receiver, uint32_t block) {
    struct pgo_cursor *in = &receiver->in;
    uint32_t function = pgo_ir_receive_number(in, receiver->functions.len);
    struct pgo_mark mark = {.block = block, .copy = pgo_ir_receive_number(in, receiver->marks.len + 1)};
    mark.location.line_offset = receive_u32(in);
    mark.location.discriminator = receive_u32(in);
    mark.kind = pgo_ir_receive_number(in, PGO_SITE_INDIRECT_CALL + 1);
    mark.spot.line = receive_u32(in);
    mark.spot.column = receive_u32(in);
    uint32_t callee = mark.kind == PGO_SITE_CALL ? pgo_ir_receive_number(in, receiver->functions.len) : 0;
    if (in->failed)
        return;
    mark.function = receiver->functions.at[function];
    mark.callee = mark.kind == PGO_SITE_CALL ? receiver->functions.at[callee]->name : NULL;
    PGO_PUSH(receiver->marks, mark);
}

static void receive_body(struct receiver *receiver) {
    struct pgo_cursor *in = &receiver->in;
    receiver->edges.len = receiver->marks.len = 0;
    uint32_t block_count = pgo_ir_receive_count(in);
    if (!block_count)
        pgo_cursor_fail(in);
    for (uint32_t block = 0; block < block_count; block++) {
        for (uint32_t left = pgo_ir_receive_count(in); left; left--)
            PGO_PUSH(receiver->edges, (struct pgo_edge){block, pgo_ir_receive_number(in, block_count)});
        for (uint32_t left = pgo_ir_receive_count(in); left; left--)
            receive_mark(receiver, block);
    }
    if (in->failed)
        return;
    PGO_GUARD(pgo_cfg_deinit) struct pgo_cfg cfg;
    pgo_cfg_init(&cfg, block_count, receiver->edges);
    pgo_outlines_add_body(receiver->outlines, &cfg, receiver->marks);
}

struct pgo_error *pgo_ir_receive_outlines(struct pgo_outlines *outlines, const char *path, const char *answer,
                                          size_t size) {
    g_autofree char *label = g_strdup_printf("%s, as pgokit-ir describes it", path);
    struct pgo_origin origin = {(const uint8_t *)answer, label, PGO_IR_REINSTALL};
    PGO_GUARD(receiver_deinit)
    struct receiver receiver = {.outlines = outlines, .in = pgo_cursor_over(&origin, size)};
    for (uint32_t left = pgo_ir_receive_count(&receiver.in); left && !receiver.in.failed; left--)
        PGO_PUSH(receiver.functions, receive_function(outlines, &receiver.in));
    while (pgo_cursor_remaining(&receiver.in))
        receive_body(&receiver);
    return pgo_cursor_check(&receiver.in, "the description");
}

struct job {
    const char *keys;
    const char *const *paths;
    char **answers;
};

static struct pgo_error *ask(void *context, size_t index, G_GNUC_UNUSED unsigned worker) {
    const struct job *job = context;
    return pgo_ir_ask_helper(job->keys, job->paths[index], &job->answers[index]);
}

static const char *keys_of(const struct pgo_outlines *outlines) {
    if (outlines->probes)
        return PGO_IR_PROBES;
    return outlines->flow_sensitive ? PGO_IR_FLOW_SENSITIVE_LINES : PGO_IR_LINES;
}

struct pgo_error *pgo_ir_add_outlines(struct pgo_outlines *outlines, const char *const *paths,
                                      const struct pgo_parallel *parallel) {
    size_t count = g_strv_length((char **)paths);
    g_autofree char **answers = g_new0(char *, count);
    struct pgo_error *error = pgo_parallel_for(parallel, "reading IR", count, ask,
                                               &(struct job){keys_of(outlines), paths, answers});
    for (size_t i = 0; i < count; i++) {
        error = error ?: pgo_ir_receive_outlines(outlines, paths[i], answers[i], strlen(answers[i]));
        g_free(answers[i]);
    }
    return error;
}
