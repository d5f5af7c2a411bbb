#!/usr/bin/env bash
# install_test.sh BUILD_FOLDER: installs it, moves the installation, and tries it there.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Naming the component keeps the manifest of a real installation from being replaced.
cmake --install "$1" --component Unspecified --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$scratch/moved prefix"
"$(dirname "$0")/try_prefix.sh" "$scratch/moved prefix"
