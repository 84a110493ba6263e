# shellcheck shell=sh source-path=SCRIPTDIR/../..
# The class whose mean is nearer.
# shellcheck source=job.sh
. /module/job.sh
awk '
  function far(c) { return ($2 - x[c] / n[c]) * ($2 - x[c] / n[c]) + ($3 - y[c] / n[c]) * ($3 - y[c] / n[c]) }
  NR == FNR { n[$1]++; x[$1] += $2; y[$1] += $3; next }
  { print $1, (far(1) < far(0)) }' "$(value train)" "$(value test)" >"$(value predictions)"
