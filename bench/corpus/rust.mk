# pulldown-cmark, from Debian's crate sources, with the same file names as the other programs.
# There is no probe build: rustc inlines before LLVM could add probes, and llvm-profgen crashes on the result.
crates := $(OUT)/crates
libraries := bitflags memchr unicase
cmarks := $(OUT)/cmark $(OUT)/cmark-old

# rustc takes its options for sample profiles only with RUSTC_BOOTSTRAP.
rustc := MAKEFLAGS= RUSTC_BOOTSTRAP=1 rustc --cap-lints=allow -Copt-level=2 -Ccodegen-units=1
rust.line := -g -Zdebug-info-for-profiling
# As `pgokit flags rustc --use` has it.
rust.use := $(rust.line) -Cllvm-args=-sample-profile-use-profi -Cllvm-args=-enable-ext-tsp-block-placement

# $(call crate,NAME,EDITION,FEATURES) builds a library; $(call cmark,FOLDER,FLAGS) builds $@.
crate = $(rustc) $(rust.line) --crate-type=rlib --crate-name=$1 --edition=$2 $(addprefix --cfg=,$3) $1-*/src/lib.rs
cmark = cd $1 && $(rustc) --edition=2021 --crate-name=cmark -Clink-arg=$(relocations) \
    $(foreach c,$(libraries),--extern=$c=$(crates)/lib$c.rlib) $2 lib.rs -o $@

$(crates)/libunicase.rlib:
	mkdir -p $(@D) && cd $(@D) && apt-get -qq download $(foreach c,pulldown-cmark $(libraries),librust-$c-dev) && \
	for deb in *.deb; do dpkg --fsys-tarfile $$deb | tar x --strip-components=5 ./usr/share/cargo && rm $$deb; done
	cd $(@D) && $(call crate,bitflags,2018) && \
	$(call crate,memchr,2018,'feature="std"' $(addprefix memchr_runtime_,simd sse2 sse42 avx)) && \
	$(call crate,unicase,2015,$(addprefix __unicase__,iter_cmp default_hasher const_fns core_and_alloc))
$(OUT)/cmark/lib.rs: $(crates)/libunicase.rlib
	cp -r $(crates)/pulldown-cmark-*/src $(@D) && cat $(HERE)drivers/cmark.rs >> $@

# Debian has one release, so the old one is made: it has no comments, which moves most lines, and two other names.
$(OUT)/cmark-old/lib.rs: $(OUT)/cmark/lib.rs
	cp -r $(<D) $(@D) && sed -i -E '/^ *\/\//d; s/\b(parse_line|handle_inline_pass1)\b/old_\1/g' $(@D)/*.rs

$(cmarks:=.line): %.line: %/lib.rs ; $(call cmark,$*,$(rust.line))
$(OUT)/cmark.line.bc: %.line.bc: %/lib.rs
	$(call cmark,$*,$(rust.line) -Zprofile-sample-use=$(HERE)drivers/empty.prof -Cno-prepopulate-passes --emit=llvm-bc)
$(OUT)/cmark.line.use: $(OUT)/cmark.line.prof ; $(call cmark,$(OUT)/cmark,$(rust.use) -Zprofile-sample-use=$<)
$(OUT)/cmark.counting: %.counting: %/lib.rs ; $(call cmark,$*,-Cprofile-generate)
$(OUT)/cmark.counted.use: $(OUT)/cmark.profdata ; $(call cmark,$(OUT)/cmark,-Cprofile-use=$<)
$(OUT)/cmark.%.mine: $(OUT)/cmark/lib.rs FORCE ; $(call cmark,$(<D),$(rust.use) $(EXTRA:-f%=-Z%))
