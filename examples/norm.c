/* The length of a - b, from C, in one pass and without storing the difference. */
#include <onepass/onepass.h>
#include <stdio.h>

int main(void) {
  double first[] = {1, 5, 9}, second[] = {1, 2, 5}, length = 0;
  const int64_t shape[] = {3};
  enum { a, b, difference, squares, total, root, count };
  onepass_tensor* t[count] = {0};

  /* A status of 0 is success, so || stops at the first failure. */
  const int failed =
      onepass_wrap(&t[a], first, ONEPASS_FLOAT64, 1, shape, NULL) ||
      onepass_wrap(&t[b], second, ONEPASS_FLOAT64, 1, shape, NULL) ||
      onepass_binary(&t[difference], "subtract", t[a], t[b]) ||
      onepass_unary(&t[squares], "square", t[difference]) ||
      onepass_reduce(&t[total], "sum", t[squares], ONEPASS_ALL_AXES, NULL, false, 0) ||
      onepass_unary(&t[root], "sqrt", t[total]) || onepass_item(&length, ONEPASS_FLOAT64, t[root]);
  for (int i = 0; i < count; ++i) onepass_free(t[i]);

  if (failed) {
    fprintf(stderr, "%s\n", onepass_last_error());
    return 1;
  }
  printf("|a - b| = %g\n", length);
  return length != 5;
}
