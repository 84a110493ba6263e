# shellcheck shell=sh source-path=SCRIPTDIR/..
# Two clouds of points that overlap, as lines of class, x and y.
# shellcheck source=job.sh
. /module/job.sh
awk -v count="$(value count)" -v state="$(value seed)" '
  function noise() { state = state * 16807 % 2147483647; return 3 * state / 2147483647 - 1.5 }
  BEGIN { for (i = 0; i < count; i++) print i % 2, i % 2 * 2 + noise(), i % 2 * 2 + noise() }' >"$(value points)"
