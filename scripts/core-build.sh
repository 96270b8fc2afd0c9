# shellcheck shell=bash
# Sourced, after environment.sh, by the checks that build the core with other compilers.

# configure_core FOLDER [CMAKE_OPTION...]   Without gRPC, libtorch, CUDA or GoogleTest.
configure_core() {
  cmake --log-level=WARNING -G Ninja -B "$@" -DSPHEREPOW_WERROR=ON -DSPHEREPOW_CUDA=OFF \
    -DSPHEREPOW_TORCH=OFF -DSPHEREPOW_PROGRAMS=OFF -DSPHEREPOW_LIBRARY=OFF \
    -DSPHEREPOW_TESTS=OFF >/dev/null
}

# build_check_paths FOLDER [CMAKE_OPTION...]   Leaves FOLDER/bin/check_paths.
build_check_paths() {
  configure_core "$@"
  cmake --build "$1" --parallel "$(nproc)" --target check_paths -- --quiet
}
