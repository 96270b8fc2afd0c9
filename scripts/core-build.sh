# shellcheck shell=bash
# Sourced, after environment.sh, by the checks that build the core with other compilers.

# install_packages FOLDER PACKAGE...   Makes an environment from conda-forge, unless it is there.
install_packages() {
  local folder=$1 manager
  shift
  [[ $(cat "$folder/packages" 2>/dev/null) == "$*" ]] && return
  manager=$(type -P micromamba mamba conda | head -n 1) || true
  if [[ -z $manager ]]; then
    echo "This check needs micromamba, mamba or conda on PATH." >&2
    exit 1
  fi
  rm -rf "$folder"
  "$manager" create --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null
  echo "$*" >"$folder/packages"
}

# configure_core FOLDER [CMAKE_OPTION...]   Without gRPC, libtorch, CUDA or GoogleTest.
configure_core() {
  cmake --log-level=WARNING -G Ninja -B "$@" -DSPHEREPOW_WERROR=ON -DSPHEREPOW_CUDA=OFF \
    -DSPHEREPOW_TORCH=OFF -DSPHEREPOW_PROGRAMS=OFF -DSPHEREPOW_TESTS=OFF >/dev/null
}

# build_check_paths FOLDER [CMAKE_OPTION...]   Leaves FOLDER/bin/check_paths.
build_check_paths() {
  configure_core "$@"
  cmake --build "$1" --parallel "$(nproc)" --target check_paths -- --quiet
}
