// Runs both versions of each random program, and prints a line for each way in which they differ:
// "PROGRAM trial N, ASPECT: details". It fails only if the reference itself cannot be run.
#include "random_trial.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS = 60 };

// Trials run in a child process. This is shared with it, and tells where it was if it dies.
static volatile struct progress {
  int trial;
  bool ours;
} *progress;
static bool math_sets_errno;

// Which NaN an operation gives is not defined.
static bool same(double a, double b) {
  return (isnan(a) && isnan(b)) || memcmp(&a, &b, sizeof a) == 0;
}

static bool same_slots(enum kind kind, const slot *a, const slot *b) {
  if (memcmp(a, b, sizeof *a) == 0)
    return true;
  for (size_t i = 0; i < SLOT_BYTES / sizeof(float); i++)
    if (kind == INTEGERS || !(kind == DOUBLES ? same(a->doubles[i / 2], b->doubles[i / 2])
                                              : same(a->floats[i], b->floats[i])))
      return false;
  return true;
}

static bool same_errno(int a, int b) {
  bool is_from_math = a == EDOM || a == ERANGE || b == EDOM || b == ERANGE;
  return a == b || (is_from_math && !math_sets_errno);
}

static void tell(const struct subject *subject, const char *aspect, const char *details) {
  struct trial trial = draw_trial(subject, progress->trial);
  printf("%s trial %d, %s: %s; sizes %d %d %d, room %d, array %d at element %d of array %d, "
         "rows %d, allocations %d, hidden %d %d %d\n",
         subject->name, progress->trial, aspect, details, trial.size[0], trial.size[1],
         trial.size[2], trial.room, trial.moved, trial.shift, trial.host, trial.row_layout,
         trial.allocations, trial.hidden_struct_words, trial.hidden_limit_words,
         trial.hidden_array);
}

static void tell_numbers(const struct subject *subject, const char *aspect, int found, int wanted) {
  char details[40];
  snprintf(details, sizeof details, "%d for %d", found, wanted);
  tell(subject, aspect, details);
}

static void compare(const struct subject *subject, const struct outcome *wanted,
                    const struct outcome *found) {
  for (int i = 0; i < ARRAYS; i++)
    if (!same_slots(subject->arrays[i].kind, &wanted->slots[i], &found->slots[i]))
      tell(subject, "values", (char[]){'a' + i, 0});
  for (int i = 0; i < KEPT; i++)
    if (!same(wanted->kept[i], found->kept[i]))
      tell(subject, "values", "a scalar");
  if (wanted->complaints != found->complaints || wanted->notes != found->notes)
    tell(subject, "values", "the calls");
  if (memcmp(wanted->tables, found->tables, sizeof found->tables))
    tell(subject, "values", "a table of rows");
  if (!same_errno(wanted->error, found->error))
    tell_numbers(subject, "errno", found->error, wanted->error);
  // Once there is a NaN, the choice of a comparison's instruction decides about further flags.
  if (subject->is_straight && !wanted->flags && found->flags)
    tell_numbers(subject, "flags", found->flags, wanted->flags);
}

static void run_remaining_trials(const struct subject *subject) {
  static struct outcome wanted;
  alarm(SECONDS);
  for (; progress->trial < TRIALS; progress->trial++) {
    struct trial trial = draw_trial(subject, progress->trial);
    progress->ours = false;
    wanted = *run_trial(subject, &trial, false);
    progress->ours = true;
    compare(subject, &wanted, run_trial(subject, &trial, true));
  }
}

// Whether the reference could be run.
static bool try_subject(const struct subject *subject) {
  for (progress->trial = 0; progress->trial < TRIALS; progress->trial++) {
    pid_t child = fork();
    if (child == 0) {
      run_remaining_trials(subject);
      _exit(0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0)
      abort();
    if (progress->trial == TRIALS)
      break;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    struct trial trial = draw_trial(subject, progress->trial);
    bool hides = trial.hidden_struct_words || trial.hidden_limit_words || trial.hidden_array >= 0;
    // The program needs what this trial has put out of reach, so the trial is no valid input.
    if (!progress->ours && hides && signal == SIGSEGV)
      continue;
    tell(subject, progress->ours ? "crash" : "crash of the reference", strsignal(signal));
    if (!progress->ours || signal == SIGALRM)
      return progress->ours;
  }
  return true;
}

// The argument is the compiler's option that says whether errno is set.
int main(int count, char **arguments) {
  math_sets_errno = count > 1 && strcmp(arguments[1], "-fmath-errno") == 0;
  progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED)
    abort();
  // Crashes are routine here, and need no core file.
  prctl(PR_SET_DUMPABLE, 0);
  setvbuf(stdout, NULL, _IONBF, 0);
  prepare_trials();
  bool could_run = true;
  for (int number = 0; subjects[number]; number++)
    could_run &= try_subject(subjects[number]);
  return !could_run;
}
