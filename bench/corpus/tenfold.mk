# Ten times the functions, the samples, the profile and the module: ten copies of LevelDB in one program.
# A copy is compiled code in which `leveldb`, in mangled names, is replaced by another name of that length.
digits := 0 1 2 3 4 5 6 7 8 9
as_copy := -Dmain=leveldb_main
copies = for n in $(digits); do LC_ALL=C sed -E "s/(7|_Z12)leveldb/\1level_$$n/g" $1 > $1.$$n$(suffix $1); done
each = $(foreach n,$(digits),$1.$n$(suffix $1))

# $(call tenfold,LINKER) links $@ from copies of $@.o.
tenfold = $(call copies,$@.o) && $1 $(call each,$@.o) -x c $(HERE)drivers/tenfold.c -x none -o $@ && rm $@.o*

$(OUT)/tenfold.line: $(OUT)/leveldb-1.20/unit.cpp
$(OUT)/tenfold-old.line: $(OUT)/leveldb-1.14/unit.cpp
$(OUT)/tenfold.line $(OUT)/tenfold-old.line:
	$(call clang,$(notdir $(<D)),$(flags.line) $(as_copy)) -c -o $@.o
	$(call tenfold,$(LLVM)/clang++ $(link))
$(OUT)/tenfold.gcc: $(OUT)/leveldb-1.20/unit.cpp
	cd $(<D) && g++ -w $(call needs,leveldb-1.20) -O2 -g $(as_copy) -c unit.cpp -o $@.o
	$(call tenfold,g++ $(relocations))

$(OUT)/tenfold.line.bc: $(OUT)/leveldb-1.20/unit.cpp
	$(call emit_ir,leveldb-1.20,$(flags.line) $(as_copy)) && $(LLVM)/llvm-dis $@ -o $@.ll
	$(call copies,$@.ll) && $(LLVM)/llvm-link $(call each,$@.ll) -o $@ && rm $@.ll*
$(OUT)/tenfold.probe.bc: $(OUT)/tenfold.line.bc ; cp $< $@
# Probes hold hashes of the names, so here each copy is optimised by itself.
$(OUT)/tenfold.probe: $(OUT)/tenfold.probe.bc
	$(LLVM)/clang++ -w $(flags.probe) $< -x c $(HERE)drivers/tenfold.c -x none $(link) -o $@
