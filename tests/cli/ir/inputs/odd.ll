; Shapes that Clang does not emit.

@alias = alias void (), ptr @"target.llvm.123"

declare void @f()
declare void @llvm.donothing()
declare i32 @personality(...)

define void @"target.llvm.123"() {
  call void @f()
  ret void
}

define available_externally void @elsewhere() !dbg !3 {
  call void @alias(), !dbg !4
  call void @f()
  ret void, !dbg !4
}

define void @tangle(i1 %c) personality ptr @personality !dbg !5 {
entry:
  br i1 %c, label %call, label %shared, !dbg !6
call:
  invoke void @llvm.donothing() to label %shared unwind label %pad, !dbg !6
shared:
  invoke void @f() to label %after unwind label %pad, !dbg !6
after:
  br i1 %c, label %exit, label %exit, !dbg !7
pad:
  %thrown = landingpad { ptr, i32 } cleanup, !dbg !7
  br label %handler
handler:
  call void @f(), !dbg !7
  br label %exit
orphan:
  call void @f(), !dbg !6
  br label %dead
dead:
  call void @f(), !dbg !6
  br label %dead
exit:
  ret void, !dbg !7
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "odd.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "elsewhere", file: !1, line: 10, scopeLine: 12, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 9, column: 1, scope: !3)
!5 = distinct !DISubprogram(name: "tangle", file: !1, line: 20, type: !8, spFlags: DISPFlagDefinition, unit: !0)
!6 = !DILocation(line: 21, column: 1, scope: !5)
!7 = !DILocation(line: 22, column: 1, scope: !5)
!8 = !DISubroutineType(types: !{})
