#!/usr/bin/env bash
# Install whichever are missing of the system's parts that cr needs. Usage: install_system.sh PYTHON
set -euo pipefail
python=$1

holds() { "$python" -c "import $1; raise SystemExit(not ($2))" 2>/dev/null; }

if ! holds sys 'sys.version_info >= (3, 14)'; then
  echo "$0: $python is not Python 3.14 or newer; name one, as in: make test PYTHON=python3.14" >&2
  exit 1
fi

missing=()
[[ $(sox -h 2>/dev/null) == *amr-nb* ]] || missing+=(sox libsox-fmt-all)
holds ctypes.util 'ctypes.util.find_library("opus")' || missing+=(libopus0)
holds ensurepip True || missing+=(python3-venv)
# The pesq package is compiled as it is installed.
command -v cc >/dev/null || missing+=(build-essential)
holds os,sysconfig 'os.path.exists(sysconfig.get_path("include") + "/Python.h")' || missing+=(python3-dev)

if ((${#missing[@]})); then
  "$(dirname "$0")/apt_install.sh" "${missing[@]}"
fi
