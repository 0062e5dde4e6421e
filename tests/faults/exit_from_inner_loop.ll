; LLVM can move the regular way out of a nest into its inner loop. What follows is no error path.
; trace: kernel.0: optimized
; remark: the addresses in `cells`

@cells = global [400 x i64] zeroinitializer
@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

define void @kernel(i64 %n) noinline {
entry:
  %searches = icmp sgt i64 %n, 1
  br i1 %searches, label %before, label %join
before:
  br label %outer
outer:
  %start = phi i64 [ 0, %before ], [ %next, %report ]
  br label %inner
inner:
  %at = phi i64 [ %start, %outer ], [ %next, %step ]
  %next = add nsw i64 %at, 1
  %low = and i64 %next, 7
  %is_found = icmp eq i64 %low, 0
  br i1 %is_found, label %report, label %step
step:
  %goes_on = icmp slt i64 %next, %n
  br i1 %goes_on, label %inner, label %searched
report:
  call i32 (ptr, ...) @printf(ptr @format, i64 %next)
  br label %outer
searched:
  br label %join
join:
  br label %rows
rows:
  %i = phi i64 [ 0, %join ], [ %next_i, %row_done ]
  br label %columns
columns:
  %j = phi i64 [ 0, %rows ], [ %next_j, %columns ]
  %cell = getelementptr inbounds [20 x i64], ptr @cells, i64 %j, i64 %i
  store i64 %j, ptr %cell
  %next_j = add nsw i64 %j, 1
  %more_columns = icmp slt i64 %next_j, %n
  br i1 %more_columns, label %columns, label %row_done
row_done:
  %next_i = add nsw i64 %i, 1
  %more_rows = icmp slt i64 %next_i, %n
  br i1 %more_rows, label %rows, label %done
done:
  ret void
}

define i32 @main() {
  call void @kernel(i64 20)
  %last = load i64, ptr getelementptr (i64, ptr @cells, i64 399)
  call i32 (ptr, ...) @printf(ptr @format, i64 %last)
  ret i32 0
}
