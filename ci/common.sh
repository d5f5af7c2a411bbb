# shellcheck shell=bash
# Sourced by the scripts in ci/: the one list of packages, and the one way to build.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Debian 12's packages, by what they are needed for.
declare -A packages=(
  [build]="g++ make cmake flatbuffers-compiler libboost-dev libcli11-dev libflatbuffers-dev
           libfmt-dev libprotozero-dev libsimdjson-dev libssl-dev"
  [test]="doctest-dev openssl groff-base python3-jsonschema python3-yaml cmark-gfm git"
  [lint]="clang-format-16 clang-tidy-16 libdnnl-dev python3 shellcheck"
  [sanitize]="clang-16 libclang-rt-16-dev llvm-16"
  [install]="dpkg-dev file git"
  [bench]="git libdnnl-dev openssl python3"
  [trust]="mold ninja-build python3"
  [prove]="coq python3"
  [browser]="chromium poppler-utils python3"
)

cores=$(getconf _NPROCESSORS_ONLN)

is_installed() {
  # Boost 1.81 serves as well, and installing Debian's default would remove it.
  if [[ $1 == libboost-dev && -e /usr/include/boost/version.hpp ]]; then return 0; fi
  [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

# need GROUP...: on Debian, installs the groups' missing packages; elsewhere, names them.
need() {
  local group package wanted=() missing=() as_root=()
  for group; do
    for package in ${packages[$group]}; do wanted+=("$package"); done
  done
  if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "This is not Debian, so nothing is installed. Needed, by Debian's names: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    is_installed "$package" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      return 2
    fi
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# Without this, ccache keeps nothing that is compiled with a precompiled header.
export CCACHE_SLOPPINESS=${CCACHE_SLOPPINESS:+$CCACHE_SLOPPINESS,}pch_defines,time_macros

# configure FOLDER [CMAKE_ARGUMENT...]
configure() {
  local folder=$1 launcher=()
  shift
  if command -v ccache >/dev/null; then launcher=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  cmake -S . -B "$folder" --log-level=WARNING "${launcher[@]}" "$@" >&2
}

# build FOLDER [TARGET...]
build() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}" ${1:+--target "$@"} >&2
}
