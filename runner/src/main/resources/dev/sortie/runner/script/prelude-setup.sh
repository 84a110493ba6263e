# Added to prelude.sh for a task that has a setup.
# shellcheck shell=sh

_s_sourcing=''

# Files that sites and tools provide for sourcing, and the functions that they define, such as module and conda, are
# written for a login shell. So -e and pipefail are off while one of them runs. A function's own status still counts, as
# does that of a file which is missing or broken, or is given arguments. Bash hides these traps from the caller of a
# function that sets them, so this is text to evaluate.
# shellcheck disable=SC2016
if [ -n "${BASH_VERSION-}" ]; then
  _s_begin_setup='_s_in_setup=1 _s_relaxed=""; trap "_s_after_failure \$? \"\$_\"" ERR; trap "_s_before_command \$? \"\$_\"" DEBUG'
  _s_end_setup='trap - DEBUG ERR; _s_restore_options; _s_in_setup=""'
else
  _s_begin_setup='_s_in_setup=1; alias .=_s_source source=_s_source'
  _s_end_setup='unalias . source; _s_in_setup=""'
fi

# Takes the last command's status and last word. Passing the word on keeps it in $_.
# shellcheck disable=SC3028,SC3040,SC3044,SC3054,SC3062
_s_before_command() {
  [ -z "${FUNCNAME[1]-}" ] || return 0
  # Bash also calls this before the ERR trap, which comes next if a relaxed command has failed.
  if [ "$1" != 0 ] && [ -n "$_s_relaxed" ] && [ -z "$_s_failed" ]; then
    _s_failed=1
    return 0
  fi
  _s_restore_options
  _s_command=$BASH_COMMAND _s_failed=''
  # The command's name comes after any assignments.
  _s_name=$_s_command
  while case ${_s_name%% *} in "$_s_name") false ;; *=*) ;; *) false ;; esac; do _s_name=${_s_name#* }; done
  _s_name=${_s_name%% *}
  case $_s_name in source | .) ;; *=*) return 0 ;; *) declare -F -- "$_s_name" >/dev/null || return 0 ;; esac
  # A function that the setup itself defines was written for -e.
  case ${BASH_EXECUTION_STRING-} in *"$_s_name()"* | *"$_s_name ()"*) return 0 ;; esac
  _s_relaxed=' '
  case $- in *e*) _s_relaxed="$_s_relaxed -e" ;; esac
  if [ -o pipefail ]; then _s_relaxed="$_s_relaxed -o pipefail"; fi
  set +e +o pipefail
}

_s_restore_options() {
  # shellcheck disable=SC2086
  case $_s_relaxed in *-*) set $_s_relaxed ;; esac
  _s_relaxed=''
}

# Takes the same. The last word of a command that has sourced a file, with no arguments, is that file.
# shellcheck disable=SC3028,SC3054
_s_after_failure() {
  [ -z "${FUNCNAME[1]-}" ] || return 0
  case $_s_relaxed in
    *-e*)
      case $_s_name:$2 in
        source:/dev/fd/* | .:/dev/fd/*) ;;
        source:* | .:*) [ -f "$2" ] && "$BASH" -O extglob -n "$2" 2>/dev/null && return 0 ;;
      esac
      ;;
    *) case $- in *e*) ;; *) return 0 ;; esac ;;
  esac
  # The setup may have replaced the EXIT trap with its own.
  _s_report_exit "$1"
  exit "$1"
}

# The same for a shell that has none of those traps. It ends by itself if the file is missing or broken.
_s_source() {
  _s_command=". $1" _s_file=$1
  shift
  case $_s_file in */*) ;; *) [ ! -f "$_s_file" ] || _s_file=./$_s_file ;; esac
  # A file may source others, so the options and the number of arguments go on a stack.
  _s_sourcing="$#,$- $_s_sourcing"
  set +e
  # shellcheck disable=SC1090
  . "$_s_file"
  set -- "$?" "${_s_sourcing%% *}"
  _s_sourcing=${_s_sourcing#* }
  case $2 in *e*) set -e ;; esac
  case $1:$2 in 0:* | *:0,*) _s_command='' ;; *) return "$1" ;; esac
}
