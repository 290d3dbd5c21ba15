target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @work()
declare void @fail() noreturn
declare void @complain() cold
declare i32 @strcmp(ptr, ptr)
declare i32 @personality(...)

define void @tests(i32 %x, ptr %p, double %d) {
  %plain = icmp ult i32 %x, 9
  br i1 %plain, label %null, label %end
null:
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %end, label %positive
positive:
  %is_positive = icmp sgt i32 %x, 0
  br i1 %is_positive, label %small, label %end
small:
  %is_small = icmp slt i32 %x, 1
  br i1 %is_small, label %end, label %error
error:
  %is_fine = icmp ne i32 %x, -1
  br i1 %is_fine, label %bit, label %end
bit:
  %masked = and i32 %x, 4
  %is_clear = icmp eq i32 %masked, 0
  br i1 %is_clear, label %order, label %end
order:
  %sign = call i32 @strcmp(ptr %p, ptr %p)
  %is_less = icmp slt i32 %sign, 0
  br i1 %is_less, label %nan, label %end
nan:
  %is_nan = fcmp uno double %d, 0.0
  br i1 %is_nan, label %end, label %real
real:
  %differs = fcmp une double %d, 1.0
  br i1 %differs, label %equal, label %end
equal:
  %equals = fcmp oeq double %d, 2.0
  br i1 %equals, label %last, label %end
last:
  br label %end
end:
  ret void
}

define void @omens(i1 %a, i1 %b, i1 %c, i1 %d) personality ptr @personality {
  br i1 %a, label %nowhere, label %second
nowhere:
  unreachable
second:
  br i1 %b, label %before_cold, label %third
before_cold:
  br label %cold
cold:
  call void @complain()
  br label %third
third:
  br i1 %c, label %doomed_loop, label %fourth
doomed_loop:
  br i1 %d, label %doomed_loop, label %fatal
fatal:
  call void @fail()
  unreachable
fourth:
  invoke void @work() to label %end unwind label %pad
pad:
  %exception = landingpad { ptr, i32 } cleanup
  br i1 %d, label %end, label %fatal
end:
  ret void
}

define void @loops(i32 %n, i1 %more) {
entry:
  br label %outer
outer:
  %count = phi i32 [ 0, %entry ], [ %kept, %latch ]
  %next = add i32 %count, 1
  %is_full = icmp ugt i32 %next, 99
  br i1 %is_full, label %reset, label %latch
reset:
  br label %latch
latch:
  %kept = phi i32 [ 0, %reset ], [ %next, %outer ]
  br i1 %more, label %outer, label %end
end:
  ret void
}

define i32 @others(i32 %x, i1 %c, <2 x i1> %mask, <2 x i32> %v, ptr %to) {
  %scalar = select i1 %c, i32 %x, i32 0
  %vector = select <2 x i1> %mask, <2 x i32> %v, <2 x i32> zeroinitializer
  switch i32 %x, label %a [ i32 1, label %b
                            i32 2, label %b
                            i32 3, label %end ]
a:
  indirectbr ptr %to, [label %b, label %end]
b:
  callbr void asm "", "!i"() to label %kept [label %end]
kept:
  br i1 %c, label %unknown, label %end, !prof !{!"branch_weights", i32 7, i32 11}
unknown:
  br i1 %c, label %end, label %end, !prof !{!"unknown", !"by hand"}
end:
  ret i32 %scalar
}

define void @cold(i1 %c) !prof !{!"function_entry_count", i64 0} {
  br i1 %c, label %end, label %end
end:
  ret void
}

define void @assembly() naked {
  call void @llvm.pseudoprobe(i64 1, i64 1, i32 0, i64 -1)
  call void asm "ret", ""()
  unreachable
}
