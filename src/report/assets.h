/* The files of report/page, as strings. */
#pragma once

extern const char pgo_page_markup[], pgo_page_style[];

/* All scripts, as one module. */
extern const char pgo_page_script[];
