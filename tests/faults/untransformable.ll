; remark: a pragma disables transformations
; never: kernel.0

define i64 @kernel(i64 %n) {
entry:
  %total = alloca i64
  store i64 0, ptr %total
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %hit
hit:
  %old = load i64, ptr %total
  %new = add i64 %old, %i
  store i64 %new, ptr %total
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  %sum = load i64, ptr %total
  ret i64 %sum
}

@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %result = call i64 @kernel(i64 20)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result)
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.disable_nonforced"}
