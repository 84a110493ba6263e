# Chooses a service's ports on its node, and names them in a line that ServicePorts.java reads. This runs as the task, under
# -e, and so every name starts with _s_.
# shellcheck shell=bash disable=SC2034

# _s_listen_on CLUSTER: on a cluster the login node must reach the service, and elsewhere only the node itself.
_s_listen_on() {
  if [[ $1 ]]; then _s_bind=0.0.0.0 _s_said=$(uname -n); else _s_bind=127.0.0.1 _s_said=127.0.0.1; fi
}

# _s_choose_port NUMBER CANDIDATE...: sets _s_portNUMBER to the first candidate that is free.
_s_choose_port() {
  for _s_port in "${@:2}" ''; do (: <>"/dev/tcp/127.0.0.1/$_s_port") 2>/dev/null || break; done
  [[ $_s_port ]] || { echo 'Sortie: no port is free on this node'; exit 1; }
  printf -v "_s_port$1" %s "$_s_port"
  _s_said="$_s_said, port $1 as $_s_port"
}

_s_announce_ports() {
  echo "Sortie: reachable at $_s_said"
}
