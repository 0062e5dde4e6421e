; A chain of tests of the counter's bits, each of which adds a case and a division.
; seconds: 1
; remark: remark:

define i64 @kernel(i64 %n) {
entry:
  %total = alloca i64
  store i64 0, ptr %total
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br label %test0
test0:
  %shifted0 = lshr i64 %i, 0
  %bit0 = and i64 %shifted0, 1
  %set0 = icmp ne i64 %bit0, 0
  br i1 %set0, label %test1, label %hit
test1:
  %shifted1 = lshr i64 %i, 1
  %bit1 = and i64 %shifted1, 1
  %set1 = icmp ne i64 %bit1, 0
  br i1 %set1, label %test2, label %hit
test2:
  %shifted2 = lshr i64 %i, 2
  %bit2 = and i64 %shifted2, 1
  %set2 = icmp ne i64 %bit2, 0
  br i1 %set2, label %test3, label %hit
test3:
  %shifted3 = lshr i64 %i, 3
  %bit3 = and i64 %shifted3, 1
  %set3 = icmp ne i64 %bit3, 0
  br i1 %set3, label %test4, label %hit
test4:
  %shifted4 = lshr i64 %i, 4
  %bit4 = and i64 %shifted4, 1
  %set4 = icmp ne i64 %bit4, 0
  br i1 %set4, label %test5, label %hit
test5:
  %shifted5 = lshr i64 %i, 5
  %bit5 = and i64 %shifted5, 1
  %set5 = icmp ne i64 %bit5, 0
  br i1 %set5, label %test6, label %hit
test6:
  %shifted6 = lshr i64 %i, 6
  %bit6 = and i64 %shifted6, 1
  %set6 = icmp ne i64 %bit6, 0
  br i1 %set6, label %test7, label %hit
test7:
  %shifted7 = lshr i64 %i, 7
  %bit7 = and i64 %shifted7, 1
  %set7 = icmp ne i64 %bit7, 0
  br i1 %set7, label %test8, label %hit
test8:
  %shifted8 = lshr i64 %i, 8
  %bit8 = and i64 %shifted8, 1
  %set8 = icmp ne i64 %bit8, 0
  br i1 %set8, label %test9, label %hit
test9:
  %shifted9 = lshr i64 %i, 9
  %bit9 = and i64 %shifted9, 1
  %set9 = icmp ne i64 %bit9, 0
  br i1 %set9, label %test10, label %hit
test10:
  %shifted10 = lshr i64 %i, 10
  %bit10 = and i64 %shifted10, 1
  %set10 = icmp ne i64 %bit10, 0
  br i1 %set10, label %test11, label %hit
test11:
  %shifted11 = lshr i64 %i, 11
  %bit11 = and i64 %shifted11, 1
  %set11 = icmp ne i64 %bit11, 0
  br i1 %set11, label %test12, label %hit
test12:
  %shifted12 = lshr i64 %i, 12
  %bit12 = and i64 %shifted12, 1
  %set12 = icmp ne i64 %bit12, 0
  br i1 %set12, label %test13, label %hit
test13:
  %shifted13 = lshr i64 %i, 13
  %bit13 = and i64 %shifted13, 1
  %set13 = icmp ne i64 %bit13, 0
  br i1 %set13, label %latch, label %hit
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
  %result = call i64 @kernel(i64 40000)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result)
  ret i32 0
}
