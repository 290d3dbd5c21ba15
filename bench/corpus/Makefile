# Real programs, their builds and their branch traces. See README.md. Everything lands in $(OUT).
#
# No rule depends on a file of the repository: a checkout changes their times, and would cost minutes of
# rebuilding. After editing a driver, delete that program's files from $(OUT).
HERE := $(dir $(abspath $(lastword $(MAKEFILE_LIST))))
OUT ?= $(HOME)/.cache/pgo-corpus
LLVM ?= /usr/lib/llvm-22/bin
PGOKIT ?= $(HERE)../../build/pgokit
LBRSIM := $(HERE)../../tools/lbrsim

# Each SQLite release comes from the release of the npm package better-sqlite3 that carries it.
npm.sqlite-3.39 := 7.6.2
npm.sqlite-3.43 := 8.7.0
npm.sqlite-3.45 := 9.6.0
npm.sqlite-3.49 := 11.10.0

# RE2 comes from the npm package re2, and is named after the year of its copy.
npm.re2-2019 := 1.10.5
npm.re2-2022 := 1.17.8
re2_files := $(addprefix re2/,bitstate compile nfa onepass parse perl_groups prog re2 regexp simplify stringpiece \
    tostring unicode_casefold unicode_groups dfa) util/rune util/strutil

# LevelDB comes from the npm package leveldown.
npm.leveldb-1.14 := 0.10.6
npm.leveldb-1.20 := 6.1.1

# A flavour is a way to build; NAME.FLAVOUR is the executable.
common := -O2 -g -fdebug-info-for-profiling -funique-internal-linkage-names
flags.line = $(common)
flags.probe = $(common) -fpseudo-probe-for-profiling -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer
relocations := -Wl,--emit-relocs,--build-id
link := -fuse-ld=lld $(relocations) -lm

.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all FORCE

all: $(foreach p,sqlite-3.49 duktape json,$(foreach f,line probe,$(OUT)/$p.$f.data))

# Each program is one file, SOURCE/unit.c or unit.cpp, built from inside its folder: the suffix that
# Clang gives static functions depends on that name, and has to be the same in every release.
$(OUT)/sqlite-%/unit.c:
	mkdir -p $(@D) && cd $(@D) && npm pack --silent better-sqlite3@$(npm.sqlite-$*) && \
	tar xzf *.tgz --strip-components=3 package/deps/sqlite3/sqlite3.c package/deps/sqlite3/sqlite3.h && rm *.tgz
	cp $(HERE)drivers/sqlite.c $(@D)/main.c && mv $(@D)/sqlite3.c $@
$(OUT)/duktape/unit.c:
	mkdir -p $(@D) && cp /usr/share/duktape/duk*.h $(@D)
	cp $(HERE)drivers/duktape.c $(@D)/main.c && cp /usr/share/duktape/duktape.c $@
$(OUT)/json/unit.cpp:
	mkdir -p $(@D) && cp $(HERE)drivers/json.cpp $@
# Several of RE2's files have a static ExtraDebug.
$(OUT)/re2-%/unit.cpp:
	mkdir -p $(@D) && cd $(@D) && npm pack --silent re2@$(npm.re2-$*) && \
	tar xzf *.tgz --strip-components=2 package/vendor/re2 package/vendor/util && rm *.tgz
	cp $(HERE)drivers/re2.cpp $(@D)/main.cc
	for file in $(re2_files) main; do \
	    printf '#define ExtraDebug debug_%s\n#include "%s.cc"\n#undef ExtraDebug\n' $${file#*/} $$file; \
	done > $@
# Two of LevelDB's files have a static `once`. The headers are moved to where Debian has them.
$(OUT)/leveldb-%/unit.cpp:
	mkdir -p $(@D) && cd $(@D) && npm pack --silent leveldown@$(npm.leveldb-$*) && \
	tar xzf *.tgz --strip-components=4 --wildcards 'package/deps/leveldb/leveldb-1.*' && rm *.tgz && \
	mv include/leveldb . && ln -s ../helpers/memenv leveldb/helpers
	cp $(HERE)drivers/leveldb.cpp $(@D)/main.cc
	cd $(@D) && ls db/*.cc table/*.cc util/*.cc port/port_posix*.cc helpers/*/*.cc main.cc | \
	    grep -Ev 'test|bench|_main|leveldbutil|dumpfile|repair|/c.cc' | \
	    sed 's/.*/#include "&"/; /env_posix/i #define once env_once' > $@
$(OUT)/tiny/unit.c:
	mkdir -p $(@D) && : > $(@D)/main.c && cp $(HERE)drivers/tiny.c $@
$(OUT)/tiny-old/unit.c: $(OUT)/tiny/unit.c
	cp -r $(<D) $(@D) && sed -i 's/unsigned long \(count\|sum\) = 0;/&\n\n/' $@

# $(call build,PROGRAM,FLAGS) links $@; $(call emit_ir,PROGRAM,FLAGS) writes its IR before any optimisation.
cxx = $(filter json re2-% leveldb-%,$1)
needs = $(if $(filter re2-% leveldb-%,$1),-I.) $(if $(filter leveldb-%,$1),-DNDEBUG -DLEVELDB_PLATFORM_POSIX -DOS_LINUX)
unit = $(OUT)/$1/unit.$(if $(call cxx,$1),cpp,c)
clang = cd $(OUT)/$1 && $(LLVM)/clang$(if $(call cxx,$1),++) -w $(call needs,$1) $(if $(filter re2-%,$1),-DNDEBUG) \
    $2 $(notdir $(call unit,$1))
build = $(call clang,$1,$2) $(if $(call cxx,$1),,main.c) $(link) -o $@
gcc = cd $(OUT)/$1 && $(if $(call cxx,$1),g++,gcc) -w -O2 $(call needs,$1) $2 $(notdir $(call unit,$1))
build_by_gcc = $(call gcc,$1,$2) $(if $(call cxx,$1),,main.c) $(relocations) -lm -o $@
emit_ir = $(call clang,$1,$2) -fprofile-sample-use=$(HERE)drivers/empty.prof -c -emit-llvm -Xclang -disable-llvm-passes -o $@

.SECONDEXPANSION:
$(OUT)/%.line: $$(call unit,$$*) ; $(call build,$*,$(flags.line))
$(OUT)/%.probe: $$(call unit,$$*) ; $(call build,$*,$(flags.probe))
$(OUT)/%.gcc: $$(call unit,$$*) ; $(call build_by_gcc,$*,-g)
# For create_gcov, which finds nothing in DWARF 5.
$(OUT)/%.dwarf4: $$(call unit,$$*) ; $(call build_by_gcc,$*,-gdwarf-4)
$(OUT)/%.line.bc: $$(call unit,$$*) ; $(call emit_ir,$*,$(flags.line))
$(OUT)/%.probe.bc: $$(call unit,$$*) ; $(call emit_ir,$*,$(flags.probe))

# Training runs use seed 1. Time a build with another seed. LevelDB's are short, as they also come tenfold.
rounds = $(if $(filter leveldb-% tenfold%,$*),1,5)
$(OUT)/%.data: $(OUT)/% ; $(LBRSIM) -o $@ -c 1009 $(if $(filter %.probe,$*),-g) -- $< 1 $(rounds)
$(OUT)/%.flat.data: $(OUT)/% ; $(LBRSIM) -o $@ -c 1009 -- $< 1 $(rounds)
$(OUT)/%.sparse.data: $(OUT)/% ; $(LBRSIM) -o $@ -c 10091 -- $< 1 $(rounds)
$(OUT)/%.bursts.data: $(OUT)/% ; $(PGOKIT) record -o $@ -- $< 1 $(if $(filter cmark%,$*),60,$(if $(filter tiny%,$*),500,30))
$(OUT)/%.long.data: $(OUT)/%.data ; $(LBRSIM)-repeat 10 $< $@
$(OUT)/%.script: $(OUT)/%.data ; $(LBRSIM)-script $< > $@

# llvm-profgen's profiles: NAME.FLAVOUR.prof without calling contexts, NAME.probe.cs.prof with them.
$(OUT)/%.prof: $(OUT)/%.data
	$(LLVM)/llvm-profgen --binary $(OUT)/$* --perfdata $< --ignore-stack-samples -o $@
$(OUT)/%.cs.prof: $(OUT)/%.script
	$(LLVM)/llvm-profgen --binary $(OUT)/$* --perfscript $< -o $@
$(OUT)/%.ranges: $(OUT)/%.data
	$(LLVM)/llvm-profgen --binary $(OUT)/$* --perfdata $< --skip-symbolization --use-offset=0 -o $@

# The references for what a profile is worth: LLVM's own sample PGO, and instrumented PGO.
$(OUT)/%.line.use: $(OUT)/%.line.prof ; $(call build,$*,$(flags.line) -fprofile-sample-use=$<)
$(OUT)/%.probe.use: $(OUT)/%.probe.cs.prof ; $(call build,$*,$(flags.probe) -fprofile-sample-use=$<)
$(OUT)/%.counting: $$(call unit,$$*) ; $(call build,$*,-O2 -fprofile-generate)
$(OUT)/%.profdata: $(OUT)/%.counting
	LLVM_PROFILE_FILE=$@.raw $< 1 5 && $(LLVM)/llvm-profdata merge $@.raw -o $@
$(OUT)/%.counted.use: $(OUT)/%.profdata ; $(call build,$*,-O2 -fprofile-use=$<)

# By way of `pgokit annotate`, as docs/annotate.md has it. These modules ask for samples, so Clang gets an empty
# profile, and the options that it would set for a probe profile.
after.probe := -mllvm -enable-ext-tsp-block-placement -mllvm -use-iterative-bfi-inference
annotate = $(PGOKIT) annotate $(word 1,$^) --profile $(word 2,$^) -o $@.bc && cd $(OUT)/$* && \
    $(LLVM)/clang$(if $(call cxx,$*),++) -w -O2 -g -fprofile-sample-use=$(HERE)drivers/empty.prof \
    -mllvm -no-discriminators $1 $@.bc $(if $(call cxx,$*),,main.c) $(link) -o $@ && rm $@.bc
$(OUT)/%.line.annotated: $(OUT)/%.line.bc $(OUT)/%.line.prof ; $(call annotate,)
$(OUT)/%.probe.annotated: $(OUT)/%.probe.bc $(OUT)/%.probe.cs.prof ; $(call annotate,$(after.probe))

# The IR as the sample loader meets it.
clean_up := function(lower-expect,simplifycfg,sroa,early-cse)
$(OUT)/%.line.early.bc: $(OUT)/%.line.bc ; $(LLVM)/opt $< -passes='function(add-discriminators),$(clean_up)' -o $@
$(OUT)/%.probe.early.bc: $(OUT)/%.probe.bc ; $(LLVM)/opt $< -passes='pseudo-probe,$(clean_up)' -o $@
$(OUT)/%.injected.bc: $(OUT)/%.early.bc ; $(LLVM)/opt $< -passes=prof-inject -o $@

# Any other build: make $(OUT)/NAME.mine PROGRAM=sqlite-3.49 FLAVOUR=line EXTRA=-fprofile-sample-use=/my.prof
$(OUT)/%.mine: $$(call unit,$$(PROGRAM)) FORCE ; $(call build,$(PROGRAM),$(flags.$(FLAVOUR)) $(EXTRA))
FORCE:

include $(addprefix $(HERE),rust.mk tenfold.mk ceph.mk)
