/* Without timestamps, the records of several processors lie in no known order: a sample may be ahead of its
 * mapping, and a mapping ahead of the fork or exec that led to it. */
#pragma once

#include "perf/recording.h"

/* Rewrites `changes`, whose times are positions in the file, so that their order matters only among mappings
 * of one address in one process. The result needs sorting. */
void pgo_changes_allow_for_disorder(pgo_changes *changes);
