#!/usr/bin/env bash
# Install whichever are missing of the system's parts that cr needs. Usage: install_system.sh PYTHON
set -euo pipefail
python=$1
version=$(<"$(dirname "$0")/../.python-version")

holds() { "$python" -c "import $1; raise SystemExit(not ($2))" 2>/dev/null; }

if ! holds sys "sys.version.startswith('$version.')"; then
  echo "$0: cr needs Python $version, the latest that ONNX Runtime is built for, and '$python' is missing or is another." \
    "Install it, as with 'uv python install $version', or say where it is: make PYTHON=/path/to/python$version ..." >&2
  exit 1
fi

missing=()
[[ $(sox -h 2>/dev/null) == *amr-nb* ]] || missing+=(sox libsox-fmt-all)
holds ctypes.util 'ctypes.util.find_library("opus")' || missing+=(libopus0)
holds ensurepip True || missing+=("python$version-venv")
# The pesq package is compiled as it is installed.
command -v cc >/dev/null || missing+=(build-essential)
holds os,sysconfig 'os.path.exists(sysconfig.get_path("include") + "/Python.h")' || missing+=("python$version-dev")

if ((${#missing[@]})); then
  "$(dirname "$0")/apt_install.sh" "${missing[@]}"
fi
