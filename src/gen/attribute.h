/* Turns the counts of instructions into those of source lines or probes, by llvm-profgen's rules. */
#pragma once

#include "gen/execution.h"

/* `profile` is empty. */
struct pgo_error *pgo_attribute(const struct pgo_execution *execution, const struct pgo_parallel *parallel,
                                struct pgo_profile *profile);

/* The rules that profiles with contexts share. */

/* With probes, `line` is a probe's index. */
struct pgo_location pgo_locate(const struct pgo_profile_traits *traits, const struct pgo_scope *scope,
                               uint32_t line, uint32_t discriminator);

const struct pgo_name *pgo_callee_name(const struct pgo_binary *binary, const struct pgo_listing *listing);

/* A line ran at least as often as each of its instructions, */
void pgo_line_raise(const struct pgo_profile_traits *traits, struct pgo_line *line,
                    const struct pgo_instruction *instruction, uint64_t count);

/* and as the calls that it made. */
void pgo_raise_lines_to_calls(struct pgo_samples *samples);

/* Each file's static initialisers have the same names, so their samples would be a meaningless blend. */
void pgo_drop_initialisers(struct pgo_profile *profile);
