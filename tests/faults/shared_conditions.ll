; As a tree, this condition has 2^40 leaves.
; seconds: 1
; remark: remark:

define i64 @kernel(i64 %n) {
entry:
  %total = alloca i64
  store i64 0, ptr %total
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %c0 = icmp slt i64 %i, 7
  %c1 = and i1 %c0, %c0
  %c2 = or i1 %c1, %c1
  %c3 = and i1 %c2, %c2
  %c4 = or i1 %c3, %c3
  %c5 = and i1 %c4, %c4
  %c6 = or i1 %c5, %c5
  %c7 = and i1 %c6, %c6
  %c8 = or i1 %c7, %c7
  %c9 = and i1 %c8, %c8
  %c10 = or i1 %c9, %c9
  %c11 = and i1 %c10, %c10
  %c12 = or i1 %c11, %c11
  %c13 = and i1 %c12, %c12
  %c14 = or i1 %c13, %c13
  %c15 = and i1 %c14, %c14
  %c16 = or i1 %c15, %c15
  %c17 = and i1 %c16, %c16
  %c18 = or i1 %c17, %c17
  %c19 = and i1 %c18, %c18
  %c20 = or i1 %c19, %c19
  %c21 = and i1 %c20, %c20
  %c22 = or i1 %c21, %c21
  %c23 = and i1 %c22, %c22
  %c24 = or i1 %c23, %c23
  %c25 = and i1 %c24, %c24
  %c26 = or i1 %c25, %c25
  %c27 = and i1 %c26, %c26
  %c28 = or i1 %c27, %c27
  %c29 = and i1 %c28, %c28
  %c30 = or i1 %c29, %c29
  %c31 = and i1 %c30, %c30
  %c32 = or i1 %c31, %c31
  %c33 = and i1 %c32, %c32
  %c34 = or i1 %c33, %c33
  %c35 = and i1 %c34, %c34
  %c36 = or i1 %c35, %c35
  %c37 = and i1 %c36, %c36
  %c38 = or i1 %c37, %c37
  %c39 = and i1 %c38, %c38
  %c40 = or i1 %c39, %c39
  br i1 %c40, label %hit, label %latch
hit:
  %old = load i64, ptr %total
  %new = add i64 %old, %i
  store i64 %new, ptr %total
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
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
