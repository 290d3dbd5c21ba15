declare i32 @__gxx_personality_v0(...)
declare i32 @rust_eh_personality(...)

define void @first() personality ptr @__gxx_personality_v0 !dbg !4 {
  ret void, !dbg !DILocation(line: 2, scope: !4)
}

define void @second() personality ptr @rust_eh_personality !dbg !5 {
  ret void, !dbg !DILocation(line: 4, scope: !5)
}

define void @caller() !dbg !6 {
  call void @first(), !dbg !DILocation(line: 6, scope: !6)
  call void @second(), !dbg !DILocation(line: 7, scope: !6)
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "unwinders.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "first", file: !1, line: 1, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!5 = distinct !DISubprogram(name: "second", file: !1, line: 3, type: !3, spFlags: DISPFlagDefinition, unit: !0)
!6 = distinct !DISubprogram(name: "caller", file: !1, line: 5, type: !3, spFlags: DISPFlagDefinition, unit: !0)
