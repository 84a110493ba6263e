# Collects, in _s_options, those options of a container's runtime that only the node can work out. This runs as the task,
# under -e, and so every name starts with _s_. ENGINE is a ContainerRuntime.
# shellcheck shell=bash

_s_options=()

# A daemon that the client starts, such as Podman's, serves other tasks too and must not look like this one's.
_s_unmark() {
  unset SORTIE_SLOT
  exec 18<&- 19<&-
}

# _s_load_image CLIENT ID FILE
_s_load_image() {
  "$1" image inspect "$2" >/dev/null 2>&1 || "$1" load -q -i "$3" >/dev/null
}

# _s_run_as_user ENGINE. Under rootless Docker, root is the user already.
_s_run_as_user() {
  local group
  if [[ $1 == DOCKER ]]; then
    _s_options+=(--user "$(id -u):$(id -g)")
    for group in $(id -G); do _s_options+=(--group-add "$group"); done
  elif [[ $1 == PODMAN ]] && ((UID != 0)); then
    _s_options+=(--userns=keep-id)
  fi
}

# _s_may_limit ENGINE CONTROLLER. Without root, a runtime refuses a limit whose controller systemd has not handed to the user.
_s_may_limit() {
  [[ $1 != DOCKER ]] && ((UID != 0)) || return 0
  [[ $1 != APPTAINER || (${DBUS_SESSION_BUS_ADDRESS-} && ${XDG_RUNTIME_DIR-}) ]] &&
    grep -qsw "$2" "/sys/fs/cgroup/user.slice/user-$UID.slice/user@$UID.service/cgroup.controllers"
}

# _s_limit ENGINE CPUS CORES BYTES: no cores, or 0 bytes, is no such limit.
_s_limit() {
  local online
  online=$(getconf _NPROCESSORS_ONLN)
  if _s_may_limit "$1" cpu; then _s_options+=("--cpus=$(($2 < online ? $2 : online))"); fi
  if [[ $3 ]] && _s_may_limit "$1" cpuset; then _s_options+=("--cpuset-cpus=$3"); fi
  if (($4)) && _s_may_limit "$1" memory; then _s_options+=("--memory=$4" "--memory-swap=$4"); fi
}

# _s_give_gpus ENGINE [DEVICES]. In a batch job, which ones it gets is known only there.
_s_give_gpus() {
  local device devices=${2-$CUDA_VISIBLE_DEVICES}
  if [[ $1 == PODMAN ]]; then
    for device in ${devices//,/ }; do _s_options+=(--device "nvidia.com/gpu=$device"); done
  else
    _s_options+=(--gpus "\"device=$devices\"")
  fi
}

# _s_mount OPTION SOURCE TARGET [MODE]
_s_mount() {
  _s_options+=("$1" "$2:$3${4:+:$4}")
}

# _s_mount_own OPTION [WORKSPACE]: the workspace, which is otherwise the current folder, and the task's two files.
_s_mount_own() {
  : >>"$SORTIE_METRICS"
  _s_mount "$1" "${2:-$PWD}" /workspace
  _s_mount "$1" "$SORTIE_PARAMS" /sortie/params.json ro
  _s_mount "$1" "$SORTIE_METRICS" /sortie/metrics
}

_s_add() {
  _s_options+=("$@")
}

# _s_exec GIVE_BACK COMMAND...: the options follow the command. With GIVE_BACK, the user is named after them, for entry.sh.
_s_exec() {
  [[ -z $1 ]] || _s_options+=("$(id -u):$(id -g)")
  exec "${@:2}" "${_s_options[@]}"
}
