# shellcheck shell=bash
# Sourced by the scripts that check deploy/ and the services' metrics.
# shellcheck source=scripts/environment.sh
source "$(dirname "${BASH_SOURCE[0]}")/environment.sh"

TOOLS=${SPHEREPOW_TOOLS_DIR:-$ROOT/.tools}

# conda-forge's Prometheus lacks promtool, so it is unpacked from the system's package. That needs
# no root, and installs nothing.
use_promtool() {
  local folder=$TOOLS/promtool
  PATH=$PATH:$folder/usr/bin
  command -v promtool >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "promtool is not on PATH; it comes with Prometheus' releases" >&2
    exit 3
  fi
  mkdir -p "$folder/lists/partial"
  local apt=(-qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder") package=prometheus
  apt-get "${apt[@]}" update
  # Newer releases give it a package of its own.
  [[ -z $(apt-cache "${apt[@]}" show promtool 2>/dev/null) ]] || package=promtool
  (cd "$folder" && apt-get "${apt[@]}" download "$package")
  dpkg-deb --fsys-tarfile "$folder/$package"_*.deb | tar -x -C "$folder" ./usr/bin/promtool
  rm -r "$folder/lists" "$folder"/*.deb
}

use_helm() { use_tools helm kubernetes-helm=4.2.0 python=3.12 pyyaml; }

# Adds what runs pods and a control plane, and sets PROGRAMS: the folder in SPHEREPOW_PROGRAMS_DIR,
# or else a fresh build.
use_cluster() {
  use_helm
  use_tools cluster kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16 \
    prometheus=2.34.0 docker-compose nss_wrapper
  [[ -n ${SPHEREPOW_PROGRAMS_DIR:-} ]] || scripts/build spherepow spherepow-{prover,verifier,gateway}
  PROGRAMS=$(realpath "${SPHEREPOW_PROGRAMS_DIR:-build/bin}")
  export PROGRAMS NSS_WRAPPER=$TOOLS/cluster/lib/libnss_wrapper.so
}

# run_deploy_tests NAME... runs modules, classes or cases of tests/deploy.
run_deploy_tests() { (cd tests/deploy && "$TOOLS/helm/bin/python" -B -m unittest -v "$@"); }
