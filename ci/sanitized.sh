# shellcheck shell=bash
# Sourced by ci/sanitize and ci/fuzz: the build with Clang, Boost 1.81, AddressSanitizer and UBSan.
# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

sanitized=build-sanitize
fuzzer=$sanitized/tests/fuzz/wai-fuzz
export UBSAN_OPTIONS=print_stacktrace=1

# Debian's two Boost packages conflict, so this one is unpacked and not installed.
unpack_boost() {
  mkdir -p "$sanitized"
  (
    cd "$sanitized" || exit
    apt-get download -qq libboost1.81-dev || { apt-get update -qq && apt-get download -qq libboost1.81-dev; }
    dpkg -x libboost1.81-dev_*.deb boost.partial
    rm libboost1.81-dev_*.deb
    mv boost.partial boost
  ) >&2
}

# build_sanitized [TARGET...]
build_sanitized() {
  need build test sanitize
  [[ -d $sanitized/boost ]] || unpack_boost
  configure "$sanitized" -DCMAKE_CXX_COMPILER=clang++-16 -DCMAKE_BUILD_TYPE=None -DWAI_SANITIZE=ON \
    -DWAI_WERROR=ON -DBoost_NO_BOOST_CMAKE=ON -DBoost_INCLUDE_DIR="$PWD/$sanitized/boost/usr/include"
  build "$sanitized" "$@"
}

# fuzz_one FOLDER TARGET LIBFUZZER_FLAG...
fuzz_one() {
  local folder=$1 target=$2
  shift 2
  mkdir -p "$folder/corpus/$target"
  if WAI_FUZZ_TARGET=$target "$fuzzer" -timeout=30 -malloc_limit_mb=256 \
    -artifact_prefix="$folder/$target-" "$@" "$folder/corpus/$target" "$folder/seeds/$target" \
    >"$folder/$target.log" 2>&1; then
    echo "$target: $(tail -n 1 "$folder/$target.log")"
  else
    tail -n 60 "$folder/$target.log"
    echo "error: $target found a fault; to replay it: WAI_FUZZ_TARGET=$target $fuzzer FILE" >&2
    return 1
  fi
}

# fuzz FOLDER LIBFUZZER_FLAG...: fuzzes the targets named on standard input, one on each core.
fuzz() {
  export -f fuzz_one
  fuzzer=$fuzzer xargs -P "$cores" -I '{}' bash -c 'fuzz_one "$@"' fuzz_one "$1" '{}' "${@:2}"
}
