# shellcheck shell=sh source-path=SCRIPTDIR/../..
# The class of the nearest point.
# shellcheck source=job.sh
. /module/job.sh
awk '
  function far(i) { return ($2 - x[i]) * ($2 - x[i]) + ($3 - y[i]) * ($3 - y[i]) }
  NR == FNR { class[++n] = $1; x[n] = $2; y[n] = $3; next }
  { best = 1; for (i = 2; i <= n; i++) if (far(i) < far(best)) best = i; print $1, class[best] }' \
  "$(value train)" "$(value test)" >"$(value predictions)"
