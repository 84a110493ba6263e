# shellcheck shell=sh source-path=SCRIPTDIR/..
# Scales the points, and holds a third back.
# shellcheck source=job.sh
. /module/job.sh
awk -v x="$(value x)" -v y="$(value y)" -v train="$(value train)" -v test="$(value test)" '
  { print $1, $2 * x, $3 * y >(NR % 3 ? train : test) }' "$(value points)"
