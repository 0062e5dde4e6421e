// Stands in for the OpenMP runtime: the threads take turns, the last one first. So iterations run
// out of order and on another thread's storage every time, and no case waits for a context switch.
enum { THREADS = 3 };
static int current;

int omp_get_max_threads(void) { return THREADS; }
int omp_in_parallel(void) { return 0; }
int omp_get_thread_num(void) { return current; }

void GOMP_parallel(void (*work)(void *), void *frame, unsigned threads, unsigned flags) {
  (void)flags;
  for (current = threads - 1; current > 0; current--)
    work(frame);
  work(frame);
}
