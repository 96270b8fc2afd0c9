# shellcheck shell=bash
# Sourced by the other scripts: moves to the project's root and puts its tools on PATH.
# SPHEREPOW_DEPS names another folder for the dependencies than .deps/.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
DEPS=${SPHEREPOW_DEPS:-$ROOT/.deps}
cd "$ROOT"

export ROOT DEPS
export PATH="$DEPS/bin:$PATH"
export CXX="$DEPS/bin/x86_64-conda-linux-gnu-g++"
export CUDAHOSTCXX="$CXX"
