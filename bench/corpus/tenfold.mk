# Ten times the functions, the samples, the profile and the module: ten copies of LevelDB in one program.
# A copy is compiled code in which `leveldb`, in mangled names, is replaced by another name of that length.
digits := 0 1 2 3 4 5 6 7 8 9
as_copy := -Dmain=leveldb_main
copies = for n in $(digits); do LC_ALL=C sed -E "s/(7|_Z12)leveldb/\1level_$$n/g" $1 > $1.$$n$(suffix $1); done
each = $(foreach n,$(digits),$1.$n$(suffix $1))

# $(call tenfold,LINKER) links $@ from copies of $@.o.
tenfold = $(call copies,$@.o) && $1 $(call each,$@.o) -x c $(HERE)drivers/tenfold.c -o $@ && rm $@.o*

$(addprefix $(OUT)/tenfold.,line gcc dwarf4): $(OUT)/leveldb-1.20/unit.cpp
$(addprefix $(OUT)/tenfold-old.,line gcc): $(OUT)/leveldb-1.14/unit.cpp
$(OUT)/tenfold.line $(OUT)/tenfold-old.line:
	$(call clang,$(notdir $(<D)),$(flags.line) $(as_copy)) -c -o $@.o
	$(call tenfold,$(LLVM)/clang++ $(link))
$(OUT)/tenfold.gcc $(OUT)/tenfold.dwarf4 $(OUT)/tenfold-old.gcc:
	$(call gcc,$(notdir $(<D)),$(if $(filter %.dwarf4,$@),-gdwarf-4,-g) $(as_copy)) -c -o $@.o
	$(call tenfold,g++ $(relocations))

$(OUT)/tenfold.line.bc: $(OUT)/leveldb-1.20/unit.cpp
	$(call emit_ir,leveldb-1.20,$(flags.line) $(as_copy)) && $(LLVM)/llvm-dis $@ -o $@.ll
	$(call copies,$@.ll) && $(LLVM)/llvm-link $(call each,$@.ll) -o $@ && rm $@.ll*
$(OUT)/tenfold.probe.bc: $(OUT)/tenfold.line.bc ; cp $< $@
# Probes hold hashes of the names, so here each copy is optimised by itself.
$(OUT)/tenfold.probe: $(OUT)/tenfold.probe.bc
	$(LLVM)/clang++ -w $(flags.probe) $< -x c $(HERE)drivers/tenfold.c $(link) -o $@
$(OUT)/tenfold-old.probe.prof: $(OUT)/leveldb-1.14.probe.prof
	$(LLVM)/llvm-profdata merge --sample --text $< -o $@.txt
	$(call copies,$@.txt) && $(LLVM)/llvm-profdata merge --sample $(call each,$@.txt) -o $@ && rm $@.txt*
