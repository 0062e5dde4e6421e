; A value that is used after the loop comes from a block that no iteration reaches.
; remark: kernel.0

define i64 @kernel(i64 %n) {
entry:
  %cell = alloca i64
  store i64 5, ptr %cell
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %carried = phi i64 [ 42, %entry ], [ %merged, %latch ]
  %negative = icmp slt i64 %i, 0
  br i1 %negative, label %never, label %latch
never:
  %loaded = load i64, ptr %cell
  store i64 %i, ptr %cell
  br label %latch
latch:
  %merged = phi i64 [ %loaded, %never ], [ %carried, %loop ]
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %merged
}

@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %result = call i64 @kernel(i64 20)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result)
  ret i32 0
}
