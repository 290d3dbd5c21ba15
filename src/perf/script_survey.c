/* Text has no header, so its first samples have to tell what was recorded, and how perf printed it. */
#include "perf/script.h"

enum { SURVEY_SIZE = 256 << 10, MAX_SURVEYED_CHAINS = 32, MAX_SURVEYED_FRAMES = 64 };

struct survey {
    const struct pgo_recording *recording;
    bool has_branches;
    unsigned chains, chains_with_offsets;
    bool has_high_frame; /* a mapped one, which is too large for an offset */
};

static void judge_chain(struct survey *survey, const struct pgo_sample *sample) {
    bool has_offset = false;
    for (size_t i = 0; i < MIN(sample->chain_len, (size_t)MAX_SURVEYED_FRAMES); i++) {
        uint64_t frame = sample->chain[i].address;
        bool fits_address = false, fits_offset = false;
        PGO_FOREACH (change, survey->recording->changes) {
            if (change->kind != PGO_CHANGE_MAP || change->file == PGO_NOT_CODE ||
                change->pid == PGO_KERNEL_PID || change->window.file_offset == change->window.start)
                continue;
            fits_address |= frame - change->window.start < change->window.size;
            fits_offset |= frame - change->window.file_offset < change->window.size;
        }
        has_offset |= fits_offset && !fits_address && frame <= UINT32_MAX;
        survey->has_high_frame |= fits_address && frame > UINT32_MAX;
    }
    survey->chains++;
    survey->chains_with_offsets += has_offset;
}

static void look_at(void *context, const struct pgo_sample *sample) {
    struct survey *survey = context;
    survey->has_branches |= sample->branch_count > 0;
    bool has_user_frame = sample->chain_len && (int64_t)sample->chain[sample->chain_len - 1].address >= 0;
    if (has_user_frame && survey->chains < MAX_SURVEYED_CHAINS)
        judge_chain(survey, sample);
}

/* A heading has the event's name before a colon, perhaps with modifiers or a PMU's name around it. */
static const char *find_time_event(struct pgo_text text) {
    static const char *const names[] = {
        "cycles:", "cycles/", "cpu-clock:", "cpu-clock/", "task-clock:", "task-clock/"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        for (struct pgo_text rest = text, line; pgo_text_next_line(&rest, &line);)
            if (pgo_script_is_heading(line) && pgo_text_skip_past(&line, names[i]))
                return names[i];
    return NULL;
}

/* Some whole lines, from the first sample on. Thousands of records may come before that. */
static struct pgo_text first_samples(struct pgo_text rest) {
    struct pgo_text line = {rest.end, rest.end};
    while (pgo_text_next_line(&rest, &line) && *line.at != '\t' && !pgo_script_is_heading(line))
        continue;
    rest.at = line.at + MIN((size_t)(rest.end - line.at), (size_t)SURVEY_SIZE);
    return (struct pgo_text){line.at, pgo_text_skip_past(&rest, "\n") ? rest.at : rest.end};
}

struct pgo_error *pgo_script_survey(struct pgo_recording *recording) {
    struct pgo_script *script = recording->reader;
    const char *bytes = (const char *)recording->file.bytes;
    struct pgo_text text = first_samples(
        (struct pgo_text){bytes + script->cuts.at[0], bytes + script->cuts.at[script->cuts.len - 1]});
    struct survey survey = {.recording = recording};
    PGO_TRY(pgo_script_read_samples(recording, text.at - bytes, text.end - bytes, look_at, &survey));

    script->time_event = survey.has_branches ? NULL : find_time_event(text);
    script->has_offset_chains = survey.chains_with_offsets > survey.chains / 2 && !survey.has_high_frame;
    if (script->has_offset_chains)
        pgo_recording_note(recording,
                           "its call chains are not used: this perf printed them as file offsets; give "
                           "perf.data itself, or leave them out with `perf script -G`");
    PGO_PUSH(recording->events, (struct pgo_event){g_strdup(""), survey.has_branches,
                                                   survey.chains && !script->has_offset_chains});
    return NULL;
}
