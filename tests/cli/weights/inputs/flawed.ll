@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 0, ptr @constructor, ptr null }]

define i32 @lukewarm(i1 %c) !prof !{!"function_entry_count", i64 50} {
  %r = select i1 %c, i32 1, i32 2
  ret i32 %r
}

define void @looping(i1 %c, i32 %x) !prof !{!"function_entry_count", i64 10} {
  br i1 %c, label %loop, label %loop, !prof !{!"branch_weights", i32 0, i32 0}
loop:
  switch i32 %x, label %latch [ i32 1, label %latch ]
latch:
  br i1 %c, label %loop, label %end, !prof !{!"branch_weights", i32 99, i32 1}
end:
  ret void
}

define void @uncounted() !prof !{!"function_entry_count", i64 -1} {
  ret void
}

define i32 @declared_unknown(i1 %c) !prof !{!"unknown", !"by hand"} {
  %r = select i1 %c, i32 1, i32 2, !prof !{!"unknown", !"by hand"}
  ret i32 %r
}

define i32 @cold(i1 %c) !prof !{!"function_entry_count", i64 0} {
  %r = select i1 %c, i32 1, i32 2
  ret i32 %r
}

define void @constructor() {
  ret void
}
