#!/usr/bin/env bash
# Install Debian or Ubuntu packages, through sudo unless run as root.
set -euo pipefail

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
  echo "$0: install these Debian packages, or your system's equivalents, and try again: $*" >&2
  exit 1
fi
echo "Installing system packages: $*"
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
