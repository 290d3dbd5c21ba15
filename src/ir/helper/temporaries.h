/* Functions that exist only to be inlined. Each goes to the end of its module. Private to this folder.
 *
 * Their calls have no debug locations. What is inlined there keeps its own, and the rest takes that of the
 * call at which the temporary is inlined. */
#pragma once

#include "ir/helper/llvm.h"

/* It only calls `function`, with the attribute `mark`. Once that call is inlined, it is a copy. */
LLVMValueRef pgo_ir_add_copy(LLVMValueRef function, LLVMAttributeRef mark);

/* It takes the arguments and then the pointer of an indirect call, and so far only makes that call. Inlining
 * one promotes a call, for which LLVM-C has no other means: it cannot split a block. */
LLVMValueRef pgo_ir_add_dispatcher(LLVMValueRef call);

/* Makes the dispatcher test its pointer for `target` before all else, and then call `body` with `mark`. */
void pgo_ir_dispatch_first(LLVMValueRef dispatcher, LLVMValueRef target, LLVMValueRef body,
                           LLVMAttributeRef mark);

/* Whether it passes its arguments as `call` does, which is of its type, and promises no more. */
bool pgo_ir_dispatcher_fits(LLVMValueRef dispatcher, LLVMValueRef call);

/* Erases `call`, and returns the call of the dispatcher that takes its place. */
LLVMValueRef pgo_ir_call_dispatcher(LLVMValueRef call, LLVMValueRef dispatcher);
