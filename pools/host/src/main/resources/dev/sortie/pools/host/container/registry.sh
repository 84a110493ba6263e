# Gives a runtime registries' passwords, and asks registries with curl. A password travels by standard input or in a
# short-lived file. It is an argument only of these functions, never of a program.
# shellcheck shell=bash

# Makes the folder $scratch, which goes at the exit.
make_scratch() {
  scratch=$(mktemp -d) || exit
  trap 'rm -rf "$scratch"' EXIT
  trap exit HUP PIPE TERM
}

# keep_logins_in_scratch CLIENT [CONFIG]. Docker's config also says where its engine is, so that is carried over.
keep_logins_in_scratch() {
  (($# == 1)) || printf %s "$2" >"$scratch/config.json"
  if [[ $1 == docker ]]; then
    export DOCKER_HOST=${DOCKER_HOST:-$(docker context inspect -f '{{.Endpoints.docker.Host}}' 2>/dev/null)}
    export DOCKER_CONFIG=$scratch
  else
    export REGISTRY_AUTH_FILE=$scratch/config.json
  fi
}

# try_login CLIENT HOST USER PASSWORD OPTION...
try_login() {
  make_scratch
  keep_logins_in_scratch "$1"
  printf %s "$4" | "$1" login "${@:5}" --username "$3" --password-stdin "$2"
}

# Sets "url" to where the registry at $1 checks a password: itself, or its token service.
find_token_service() {
  local said realm='[Bb]earer realm="([^"]*)"' service='service="([^"]*)"'
  url=$1
  said=$(curl -sS -m 30 -D - -o /dev/null "$url") || exit
  if [[ $said =~ $realm ]]; then
    url=${BASH_REMATCH[1]}
    [[ $said =~ $service ]] && url="$url?service=${BASH_REMATCH[1]}"
  fi
}

# try_password REGISTRY HEADER
try_password() {
  find_token_service "$1"
  echo "$2" | curl -fsS -m 30 -H @- -o /dev/null --url "$url"
}

# manifest_status REGISTRY HEADER PATH VERSION: prints the status with which a registry answers a request for an image.
manifest_status() {
  local said header=$2 token='"(access_)?token": *"([^"]*)"'
  local oci=application/vnd.oci.image docker=application/vnd.docker.distribution.manifest
  find_token_service "$1"
  if [[ $url != "$1" ]]; then
    said=$(echo "$header" | curl -fsS -m 30 -H @- -G --data-urlencode "scope=repository:$3:pull" --url "$url") || exit
    [[ $said =~ $token ]] && header="Authorization: Bearer ${BASH_REMATCH[2]}"
  fi
  echo "$header" | curl -sI -m 30 -H @- -o /dev/null -w '%{http_code}' --url "$1$3/manifests/$4" \
    -H "Accept: $oci.index.v1+json, $oci.manifest.v1+json, $docker.list.v2+json, $docker.v2+json, application/vnd.oci.artifact.manifest.v1+json"
}
