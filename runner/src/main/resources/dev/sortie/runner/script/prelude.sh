# What every task's shell does first. TaskScript.java calls these functions, and LogMarks.java
# reads the lines that they leave in the log. Keep to POSIX sh, since some images have nothing else, and to bash 3.2.
# The user's script shares this shell, so every name here starts with _s_.
# shellcheck shell=sh

unset SORTIE_PRELUDE
_s_in_setup='' _s_command='' _s_reports_signal_codes=''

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

# _s_set_umask_in_container UMASK READABLE_UMASK
# Outputs are collected by the user who wrote SORTIE_PARAMS. If the container runs as another, they have to stay readable, or
# that user could not collect them. The folder around the workspace is private, and delivery applies the whole umask.
# shellcheck disable=SC3067
_s_set_umask_in_container() {
  if [ -O "${SORTIE_PARAMS-}" ]; then umask "$1"; else umask "$2"; fi
}

# The server gives no two of its tasks one port, but other programs may have taken it. Only bash can tell.
_s_find_free_port() {
  # shellcheck disable=SC3025
  while { true <>"/dev/tcp/127.0.0.1/$MASTER_PORT"; } 2>/dev/null; do
    MASTER_PORT=$((16384 + (MASTER_PORT + 997) % 12288))
  done
  export PET_MASTER_PORT="$MASTER_PORT"
}

# Python runs sitecustomize.py, in the runner's folder, at start-up.
_s_add_python_hook() {
  [ -n "${SORTIE_RUNNER-}" ] || return 0
  case :${PYTHONPATH-}: in *":$SORTIE_RUNNER:"*) ;; *) export PYTHONPATH="$SORTIE_RUNNER${PYTHONPATH:+:$PYTHONPATH}" ;; esac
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
