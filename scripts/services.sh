# shellcheck shell=bash
# Sourced by scripts that run the services on loopback. Its argument is the programs' folder. All
# that `start` starts is stopped on exit, and the scratch folder $work is removed.
set -euo pipefail

bin=$(cd "${1:?give the folder that holds the programs}" && pwd)
cd "$(dirname "${BASH_SOURCE[0]}")/.."
work=$(mktemp -d)
services=()

clean_up() {
  ((${#services[@]} == 0)) || kill "${services[@]}" 2>/dev/null || true
  wait
  rm -rf "$work"
}
trap clean_up EXIT
trap 'exit 3' INT TERM

step() { printf '\n== %s\n' "$1"; }

# Prints a command of spherepow, and runs it.
show() {
  echo "\$ spherepow $*"
  "$bin/spherepow" "$@"
}

is_ready() {
  local reply
  { printf 'GET /readyz HTTP/1.0\r\n\r\n' >&3 && read -r reply <&3; } 3<>"/dev/tcp/${1/://}" &&
    [[ $reply == *" 200 "* ]]
}

# start SERVICE OPTION... starts it on free ports, waits until it is ready, and sets $address.
start() {
  local name=$1 log=$work/$1.log probes
  shift
  : >"$log"
  "$bin/spherepow-$name" --listen 127.0.0.1:0 --metrics 127.0.0.1:0 "$@" >>"$log" 2>&1 &
  services+=($!)
  for _ in {1..3000}; do
    kill -0 "${services[-1]}" 2>/dev/null || break
    read -r address probes < <(sed -n 's/^listening [a-z]*=\(.*\) metrics=/\1 /p' "$log") || true
    if [[ -n $probes ]] && is_ready "$probes" 2>/dev/null; then
      echo "spherepow-$name is ready on $address"
      return
    fi
    sleep 0.1
  done
  cat "$log" >&2
  echo "spherepow-$name did not start" >&2
  exit 3
}
