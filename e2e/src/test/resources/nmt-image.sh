# shellcheck shell=sh
# Follows the contract of nmt-wizard's images: reads its storages, beats, and posts a file and statistics.
echo "arguments: $*"
while [ $# -gt 0 ]; do
  case $1 in
    -s) storages=$(cat) ;;
    -t) task=$2 ;;
    -b) url=$2 ;;
    --statistics_url) statistics=$2 ;;
    --hang) hang=1 ;;
  esac
  shift
done
echo "variables: $TMP_DIR $NB_CPU $MODE $LICENCE $(cat "$TMP_DIR/vocab.txt" 2>/dev/null)"
wget -qO /dev/null --post-data "$storages" "$url/task/file/$task/storages.json" || exit 1
wget -qO /dev/null --post-data "$url" "$url/file/$task/url" || exit 2
[ -z "$statistics" ] || wget -qO /dev/null --post-data '{"statistics": {"loss": 1}}' "$statistics" || exit 3
wget -qO /dev/null "$url/service/list" 2>/dev/null && exit 4
wget -qO /dev/null "$url/task/beat/$task?container_id=box&duration=${hang:-600}" || exit 5
[ -z "$hang" ] || sleep 600
