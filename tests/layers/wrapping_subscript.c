// No flag says that the unsigned subscript does not wrap, so that becomes a need.
void kernel(unsigned n, unsigned k, double *a) {
  for (unsigned i = 0; i < n; i++)
    a[i + k] += 1;
}

// dump: values --force
//| kernel: loops at b4
//|   %indvars.iv = c0
//|   %0 = c0
//|   %add = c0 + k
//|   %idxprom = c0 + k; needs c0 + k >= 0; needs c0 + k <= 4294967295
//|   %arrayidx = %a + 8 * c0 + 8 * k; needs c0 + k >= 0; needs c0 + k <= 4294967295
//|   %indvars.iv.next = c0 + 1
//|   %exitcond.not = (c0 == n - 1 ? 1 : 0); needs n >= 0; needs n <= 4294967295
// dump: domains --force
//| kernel: loops at b4
//|   b4: c0 >= 0 && n >= c0 + 1
//|   assume n >= 1
