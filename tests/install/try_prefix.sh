#!/usr/bin/env bash
# try_prefix.sh PREFIX: uses an installation as a new user would, away from the checkout.
set -euo pipefail
prefix=$1
checkout=$(cd "$(dirname "$0")/../.." && pwd -P)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -r "$checkout/fixtures/example" "$checkout/tests/install/consumer" "$scratch"
cd "$scratch"
PATH=$prefix/bin:$PATH

fail() {
  echo "error: $*" >&2
  exit 1
}

echo "The program"
[[ $(command -v wai-certify) == "$prefix/bin/wai-certify" ]] || fail "it is not installed"
wai-certify -q example | cmp - example/cert.json
if grep -rlI "$checkout" "$prefix"; then fail "an installed file names the checkout"; fi
for schema in "$checkout"/docs/schemas/*; do
  cmp "$schema" "$prefix/share/doc/wai-certify/schemas/${schema##*/}"
done

echo "The man page and the completion"
# complete_line WORD...: what bash offers for the last word.
complete_line() {
  COMP_WORDS=(wai-certify "$@") COMP_CWORD=$#
  _wai_certify
  echo "${COMPREPLY[*]}"
}
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/wai-certify"
page=$(groff -man -Tutf8 -P-cbou -ww "$prefix/share/man/man1/wai-certify.1" 2>warnings)
[[ ! -s warnings ]] || fail "$(cat warnings)"
commands=$(wai-certify --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p')
[[ $commands == certify* ]] || fail "--help lists no commands"
for command in $commands; do
  [[ $(complete_line "$command") == "$command" ]] || fail "$command is not completed"
  [[ $page == *"   $command"$'\n'* ]] || fail "the man page lacks $command"
  options=$(wai-certify "$command" --help | sed -nE 's/^  (-.,)?(--[a-z-]+).*/\2/p')
  [[ $options == *--help* ]] || fail "$command --help lists no options"
  for option in $options; do
    [[ " $(complete_line "$command" --) " == *" $option "* ]] || fail "$option is not completed"
    [[ $page == *" $option"* ]] || fail "the man page lacks $option"
  done
done
[[ $(complete_line example --require '') == 'acc32 acc64' ]] || fail "choices are not completed"
[[ $(complete_line example --listing = sh) == sha256sum ]] || fail "--option=value is not completed"
[[ $(complete_line exa) == example ]] || fail "a model is not completed as the first word"
[[ -z $(complete_line example -o '') ]] || fail "file names are not left to bash"

echo "The library"
cmake -S consumer -B consumer/build -DCMAKE_PREFIX_PATH="$prefix" --log-level=WARNING >/dev/null
cmake --build consumer/build >/dev/null
consumer/build/consumer example/int_synth.json example/cert.json | cmp - example/cert.json
