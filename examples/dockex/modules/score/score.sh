# shellcheck shell=sh source-path=SCRIPTDIR/..
# Under Sortie the accuracy is also a metric.
# shellcheck source=job.sh
. /module/job.sh
awk '{ right += $1 == $2 } END { printf "{\"accuracy\": %.3f}\n", right / NR }' "$(value predictions)" |
  tee "$(value scores)" >>"${SORTIE_METRICS:-/dev/null}"
