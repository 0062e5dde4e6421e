# make CC="polly-jscop cc"
CFLAGS = -O3 -march=native

product: product.c
