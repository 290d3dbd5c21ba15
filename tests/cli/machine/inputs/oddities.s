# One function for each of BOLT's rules. None of it runs. With FIXED defined, it has absolute addresses too.
.macro function name
    .p2align 4, 0xcc
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm
.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm
.macro table name, targets:vararg
    .pushsection .rodata
    .p2align 2
\name:
    .irp target, \targets
    .long \target - \name
    .endr
    .popsection
.endm
.macro dispatch table
    leaq \table(%rip), %rcx
    movslq (%rcx,%rdi,4), %rax
    addq %rcx, %rax
    jmp *%rax
.endm

    .text
function main
    ret
end main

function two_way_block
    je 1f
    jmp 2f
    nop
1:  incl %eax
2:  jne 3f
3:  rep ret
end two_way_block

function stops
    je 1f
    ud2
    incl %eax
    hlt
    jmp 1f
    ud1l (%rax), %eax
    incl %eax
    int3
    syscall
1:  ret
end stops

function tail_calls
    je main
    jmp 1f
1:  jne 2f
    jmp main
2:  popq %rbx
    jmp *%rax
end tail_calls

function lone_indirect
    notrack jmp *8(%rdi)
end lone_indirect

function unexplained
    je 1f
    jmp *%rdi
1:  ret
end unexplained

function unreachable
    je .Lunreachable_end
    incl %eax
    jne 1f
    jmp .Lunreachable_end
1:  ret
.Lunreachable_end:
end unreachable

function over_lock
    je 1f
    lock
1:  cmpxchgl %ecx, (%rdi)
    lock addw $1, (%rdi)
    rep stosq
    repne jmp 2f
2:  repne ret
end over_lock

function into_instruction
    je 1f + 1
1:  movl $0x90909090, %eax
    ret
end into_instruction

function counted
1:  loop 1b
    ret
end counted

function transaction
    xbegin 1f
    xabort $1
    xend
1:  ret
end transaction

function back_to_entry
    decl %edi
    jne back_to_entry
    call back_to_entry
    ret
end back_to_entry

function vectors
    vaddps %zmm1, %zmm2, %zmm3{%k1}{z}
    vaddsd {rn-sae}, %xmm1, %xmm2, %xmm3{%k1}
    vpternlogd $1, (%rdi){1to8}, %ymm2, %ymm3{%k2}
    vpgatherdd (%rdi,%zmm1,4), %zmm2{%k1}
    vpcmpeqb (%rdi), %ymm16, %k0
    vpsrlw $3, %ymm1, %ymm2
    kmovd %k0, %eax
    pshufb %xmm0, %xmm1
    crc32w %ax, %ecx
    fucomip %st(1)
    xchgl %r8d, %eax
    endbr64
    ret
end vectors

function with_label
    incl %eax
    .globl second_entry
second_entry:
    incl %eax
    ret
end with_label

function entered
    incl %eax
.Lnear_entry:
    incl %eax
.Lfar_entry:
    ret
end entered

function enters
    je .Lnear_entry
    call .Lfar_entry
    ret
end enters

function own_address
    leaq 1f(%rip), %rax
    incl %ecx
1:  ret
end own_address

function switch
    ja .Ls2
    dispatch .Lswitch
.Ls0: incl %eax
.Ls1: incl %eax
.Ls2: ret
.Ls3:
end switch
table .Lswitch, .Ls1, .Ls0, .Ls3, .Ls1

function hoisted_table
    leaq .Lhoisted(%rip), %rcx
.Lh0: movslq (%rcx,%rdi,4), %rax
    addq %rcx, %rax
    jmp *%rax
.Lh1: incl %eax
.Lh2: ret
end hoisted_table
table .Lhoisted, .Lh0, .Lh1, .Lh2

# llvm-bolt aborts on this without relocations.
.ifndef NO_RELOCATIONS
function constant_case
    ja .Lc1
    movslq .Lconstant + 4(%rip), %rax
    leaq .Lconstant(%rip), %rcx
    addq %rcx, %rax
    jmp *%rax
.Lc0: incl %eax
.Lc1: incl %eax
.Lc2: addq $1, %rax
    addq $1, %rax
    ret
end constant_case
table .Lconstant, .Lc0, .Lc1, .Lc2
.endif

# Read as part of the first table, the second one's first entry leads to one of the first function's nops.
function before_neighbour
    dispatch .Lbefore
.Lb0: incl %eax
.Lb1:
    .fill 45, 1, 0x90
    ret
end before_neighbour
table .Lbefore, .Lb0, .Lb1, .Lb0, .Lb1, .Lb0, .Lb1, .Lb0, .Lb1

function neighbour
    dispatch .Lneighbour
.Ln0: incl %eax
.Ln1: ret
end neighbour
table .Lneighbour, .Ln0, .Ln1

function computed_goto
    leaq .Llabels(%rip), %rcx
    jmp *(%rcx,%rdi,8)
.Lg0: incl %eax
.Lg1: ret
end computed_goto
    .pushsection .data.rel.ro, "aw"
    .p2align 3
.Llabels: .quad .Lg0, .Lg1
    .popsection

function label_in_data
    incl %eax
.Ld0: ret
end label_in_data
    .pushsection .data
    .p2align 3
    .quad .Ld0
    .popsection

    .p2align 4, 0xcc
    .globl sizeless
    .type sizeless, @function
sizeless:
    incl %eax
.Lsizeless: ret
    .pushsection .data
    .p2align 3
    .quad .Lsizeless
    .popsection

function split
    je split.cold
    incl %eax
.Lback: ret
end split

function split.cold
    incl %eax
    jmp .Lback
end split.cold

function split_table
    dispatch .Lsplit
.Lt0: incl %eax
.Lt1: ret
end split_table

function split_table.cold
    incl %eax
.Lt2: ret
end split_table.cold
table .Lsplit, .Lt0, .Lt1, .Lt2

function not_code
    .byte 0x06
    ret
end not_code

function bad_padding
    ret
end bad_padding
    incl %eax

.ifdef FIXED
function absolute_table
    ja 1f
    jmp *.Labsolute(,%rdi,8)
.La0: movq .Labsolute(,%rdi,8), %rax
    jmp *%rax
.La1: incl %eax
1:  jmp *.Lfunctions(,%rdi,8)
end absolute_table

function fixed_targets
    je 1f
    jmp *.Lfunctions(%rip)
1:  ret
end fixed_targets

function immediate_label
    movl $1f, %eax
    incl %ecx
1:  ret
end immediate_label

    .section .rodata
    .p2align 3
.Labsolute: .quad .La0, .La1, .La0
.Lfunctions: .quad main, stops
.endif

    .section .note.GNU-stack, "", @progbits
