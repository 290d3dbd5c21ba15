/* LLVM-C has no callback between passes, and a pipeline such as default<O2> cannot be taken apart. But LLVM
 * logs a line before each pass, and waits while that is written:
 *
 *     BISECT: running pass (7) sroa on f            unless the pass cannot be skipped
 *     Running pass: SROAPass on f (12 instructions)
 *
 * The subject may also be "[module]", "(f, g)" for a cycle of the call graph, or "loop %x in function f". */
#include "ir/helper/observe.h"

#include "ir/helper/llvm.h"
#include "ir/helper/log_tap.h"
#include "ir/helper/pipeline.h"

struct observation {
    const struct pgo_ir_unit *unit;
    pgo_ir_pass_observer *observe;
    void *context;
    char *pass, *subject; /* of the pass that is running, or NULL */
    char *next_pass;      /* as a pipeline spells it, or NULL */
    pgo_ir_values functions;
    uint32_t loop_passes;  /* in a row */
    GPtrArray *unreported; /* the names of the passes since the last report, each once */
};

/* A report has its whole function looked at, so one for each pass on each loop would take quadratic time. */
enum { MAX_LOOP_REPORTS = 500 };

/* Also adds the parts that a pass has split off, which it puts next and names "NAME.PART".
 * Returns false if there is no such function. */
static bool add_named(struct observation *observation, struct pgo_text name) {
    pgo_ir_value function = pgo_ir_find_definition(observation->unit, name.at, pgo_text_len(name));
    for (pgo_ir_value part = function; part; part = LLVMGetNextFunction(part)) {
        const char *symbol = pgo_ir_name_of(part);
        if (part != function &&
            (strncmp(symbol, name.at, pgo_text_len(name)) != 0 || symbol[pgo_text_len(name)] != '.'))
            break;
        if (LLVMGetFirstBasicBlock(part))
            PGO_PUSH(observation->functions, part);
    }
    return function;
}

/* Returns false if the subject is the module, or is not there any more. */
static bool add_subjects(struct observation *observation) {
    const char *subject = observation->subject;
    const char *size = g_strrstr(subject, " (");
    struct pgo_text rest = {subject, size ?: subject + strlen(subject)};
    if (pgo_text_skip(&rest, "loop "))
        return pgo_text_skip_past(&rest, " in function ") && add_named(observation, rest);
    if (!pgo_text_skip(&rest, "("))
        return add_named(observation, rest);
    rest.end--;
    for (const char *name = rest.at; pgo_text_skip_past(&rest, ", "); name = rest.at)
        if (!add_named(observation, (struct pgo_text){name, rest.at - strlen(", ")}))
            return false;
    return add_named(observation, rest);
}

/* The function whose loop the subject is; otherwise NULL. */
static const char *function_of_loop(const char *subject) {
    return g_str_has_prefix(subject, "loop ") ? strstr(subject, " in function ") : NULL;
}

static void report(struct observation *observation) {
    observation->functions.len = 0;
    if (!add_subjects(observation)) {
        observation->functions.len = 0;
        pgo_ir_list_definitions(observation->unit, &observation->functions);
    }
    g_ptr_array_add(observation->unreported, NULL);
    g_autofree char *passes = g_strjoinv(" or ", (char **)observation->unreported->pdata);
    g_ptr_array_set_size(observation->unreported, 0);
    observation->observe(observation->context, passes, observation->functions);
}

/* Takes over `next_subject`, which is NULL after the last pass. */
static void end_pass(struct observation *observation, char *next_subject) {
    if (observation->pass) {
        if (!g_ptr_array_find_with_equal_func(observation->unreported, observation->pass, g_str_equal, NULL))
            g_ptr_array_add(observation->unreported, g_strdup(observation->pass));
        const char *function = function_of_loop(observation->subject);
        bool goes_on = function && next_subject && g_strcmp0(function, function_of_loop(next_subject)) == 0;
        observation->loop_passes = goes_on ? observation->loop_passes + 1 : 0;
        if (observation->loop_passes <= MAX_LOOP_REPORTS)
            report(observation);
    }
    g_clear_pointer(&observation->pass, g_free);
    g_free(observation->subject);
    observation->subject = next_subject;
}

/* Takes the text up to " on ". */
static char *take_pass(struct pgo_text *line) {
    const char *start = line->at;
    return pgo_text_skip_past(line, " on ") ? g_strndup(start, line->at - start - strlen(" on ")) : NULL;
}

static bool read_log(void *context, struct pgo_text line) {
    struct observation *observation = context;
    if (pgo_text_skip(&line, "BISECT: ") && pgo_text_skip_past(&line, ") ")) {
        g_free(observation->next_pass);
        observation->next_pass = take_pass(&line);
        return true;
    }
    if (pgo_text_skip(&line, "Running pass: ")) {
        g_autofree char *class_name = take_pass(&line);
        end_pass(observation, g_strndup(line.at, pgo_text_len(line)));
        observation->pass = g_steal_pointer(&observation->next_pass) ?: g_steal_pointer(&class_name);
        return true;
    }
    g_clear_pointer(&observation->next_pass, g_free);
    static const char *const chatter[] = {"Running analysis", "Invalidating ", "Clearing all",
                                          "Skipping pass"};
    for (size_t i = 0; i < G_N_ELEMENTS(chatter); i++)
        if (pgo_text_skip(&line, chatter[i]))
            return true;
    return false;
}

/* Named alone, instcombine aborts unless one round is enough. That check is meant for LLVM's own tests. */
static void waive_fixpoint_check(const struct pgo_ir_unit *unit) {
    static const char key[] = "instcombine-no-verify-fixpoint";
    PGO_IR_FOREACH_FUNCTION (function, unit)
        if (LLVMGetFirstBasicBlock(function))
            LLVMAddAttributeAtIndex(function, PGO_IR_WHOLE_FUNCTION,
                                    LLVMCreateStringAttribute(unit->context, key, strlen(key), "", 0));
}

struct pgo_error *pgo_ir_observe_passes(const struct pgo_ir_unit *unit, const char *pipeline,
                                        pgo_ir_pass_observer *observe, void *context) {
    waive_fixpoint_check(unit);
    pgo_ir_set_option("-opt-bisect-limit=-1");
    g_autoptr(GPtrArray) unreported = g_ptr_array_new_with_free_func(g_free);
    struct observation observation = {
        .unit = unit, .observe = observe, .context = context, .unreported = unreported};
    pgo_ir_tap_log(read_log, &observation);
    struct pgo_error *error = pgo_ir_run_logged(unit, pipeline);
    pgo_ir_tap_log(NULL, NULL);
    end_pass(&observation, NULL);
    PGO_FREE(observation.functions);
    return error;
}
