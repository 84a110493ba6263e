# What a task's shell does before and after the user's setup. TaskScript.java calls these functions, and LogMarks.java
# reads the lines that they leave in the log. Keep to POSIX sh, since some images have nothing else, and to bash 3.2.
# The user's script shares this shell, so every name here starts with _s_.
# shellcheck shell=sh

unset SORTIE_PRELUDE
_s_in_setup='' _s_command='' _s_reports_signal_codes='' _s_sourcing='' _s_workspace=$PWD

_s_report_exit() {
  if [ -n "$_s_in_setup" ] && [ "$1" != 0 ]; then
    echo "sortie: setup failed with code $1${_s_command:+ at: $_s_command}"
    _s_in_setup='' _s_reports_signal_codes=''
  elif [ -n "$_s_reports_signal_codes" ] && { [ "$1" = 137 ] || [ "$1" = 143 ]; }; then
    echo "sortie: the command exited with code $1"
  fi
} >&2

# With a trap set, the shell does not replace itself with its last command. So a signal to the whole task ends the
# shell, and can't pass for the exit code of a program that handles it.
trap '_s_report_exit $?' EXIT

# The server gives no two of its tasks one port, but other programs may have taken it. Only bash can tell.
_s_find_free_port() {
  # shellcheck disable=SC3025
  while { true <>"/dev/tcp/127.0.0.1/$MASTER_PORT"; } 2>/dev/null; do
    MASTER_PORT=$((16384 + (MASTER_PORT + 997) % 12288))
  done
  export PET_MASTER_PORT="$MASTER_PORT"
}

# Hugging Face's launcher takes port 29500 whatever MASTER_PORT says, so it is given the task's as an option.
# sitecustomize.py does that too, for a launcher that another program starts, but no container has that file.
# shellcheck disable=SC2317,SC3045
_s_tell_accelerate() {
  export SORTIE_ACCELERATE_PORT="$MASTER_PORT"
  _s_add_python_hook
  accelerate() {
    case " $* " in
      *' --main'[-_]process[-_]*) ;;
      ' launch '*) shift && set -- launch --main_process_port "$MASTER_PORT" "$@" ;;
    esac
    command accelerate "$@"
  }
  [ -z "${BASH_VERSION-}" ] || export -f accelerate
}

# ---- Search paths that lead into the experiment's folder ----

# Puts the snapshot's copy of each such folder in the variable $1 before the folder itself, which still serves for what
# the snapshot left out. A Python or conda environment works only where it was made, so its programs stay as they are.
_s_redirect() {
  eval "_s_rest=\${$1-}:"
  _s_new=''
  while [ -n "$_s_rest" ]; do
    _s_entry=${_s_rest%%:*} _s_rest=${_s_rest#*:}
    _s_top=$_s_entry
    # shellcheck disable=SC3013
    while case $_s_top in "$_s_workspace" | "$_s_workspace"/*) _s_top='' && false ;; /?*) ! [ "$_s_top" -ef "$SORTIE_ORIGIN" ] ;; *) _s_top='' && false ;; esac; do
      _s_top=${_s_top%/*}
    done
    _s_copy=$_s_workspace${_s_entry#"$_s_top"}
    if [ -n "$_s_top" ] && [ -e "$_s_copy" ] && [ ! -e "$_s_entry/../pyvenv.cfg" ] && [ ! -e "$_s_entry/../conda-meta" ]; then
      case $_s_new: in *":$_s_copy:"*) ;; *) _s_new=$_s_new:$_s_copy ;; esac
    fi
    _s_new=$_s_new:$_s_entry
  done
  eval "$1=\${_s_new#:}"
}

# Python's editable installs are known only to the interpreter, so sitecustomize.py in the runner's folder sees to them.
_s_redirect_search_paths() {
  [ -d "$SORTIE_ORIGIN" ] || return 0
  for _s_name in PATH ${PYTHONPATH:+PYTHONPATH} ${LD_LIBRARY_PATH:+LD_LIBRARY_PATH} ${PERL5LIB:+PERL5LIB} ${R_LIBS:+R_LIBS} \
    ${JULIA_LOAD_PATH:+JULIA_LOAD_PATH} ${MATLABPATH:+MATLABPATH} ${CLASSPATH:+CLASSPATH} ${NODE_PATH:+NODE_PATH}; do
    _s_redirect "$_s_name"
  done
  export SORTIE_WORKSPACE="$_s_workspace"
  _s_add_python_hook
}

_s_add_python_hook() {
  [ -n "${SORTIE_RUNNER-}" ] || return 0
  case :${PYTHONPATH-}: in *":$SORTIE_RUNNER:"*) ;; *) export PYTHONPATH="$SORTIE_RUNNER${PYTHONPATH:+:$PYTHONPATH}" ;; esac
}

# ---- Setup ----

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
