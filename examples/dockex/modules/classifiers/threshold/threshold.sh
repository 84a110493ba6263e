# shellcheck shell=sh source-path=SCRIPTDIR/../..
# Goes by x alone.
# shellcheck source=job.sh
. /module/job.sh
awk -v at="$(value at)" '{ print $1, ($2 > at) }' "$(value test)" >"$(value predictions)"
