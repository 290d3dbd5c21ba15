; lower-switch makes a branch without weights, and simplifycfg makes a select of that.
define i32 @choose(i32 %x, i32 %a, i32 %b) {
entry:
  switch i32 %x, label %end [ i32 7, label %seven ]
seven:
  br label %end
end:
  %result = phi i32 [ %a, %entry ], [ %b, %seven ]
  ret i32 %result
}
