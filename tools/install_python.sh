#!/usr/bin/env bash
# Install this checkout, with some of its extras, into a virtual environment. Usage: install_python.sh PYTHON VENV [EXTRAS]
set -euo pipefail
python=$1
venv=$2
extras=${3:-train,score,listen,prompts,demo,dev}
root=$(cd "$(dirname "$0")/.." && pwd)

[[ -x $venv/bin/pip ]] || "$python" -m venv "$venv"
if [[ $("$venv/bin/python" --version) != "Python $(<"$root/.python-version")."* ]]; then
  echo "$0: $venv was not made with Python $(<"$root/.python-version"); delete it and try again" >&2
  exit 1
fi
pip=("$venv/bin/python" -m pip)

# On Linux, PyPI's torch brings gigabytes of CUDA. Take the CPU build if pip's own sources have it, or PyTorch's index
# answers. A torch that is already there, perhaps for a GPU, is kept.
if [[ $extras =~ train|score && $(uname) == Linux ]] && ! "${pip[@]}" show --quiet torch 2>/dev/null; then
  cpu_torch=(install --no-deps --retries 0 --timeout 15 "$(grep '^torch==' "$root/constraints.txt")+cpu")
  "${pip[@]}" "${cpu_torch[@]}" 2>/dev/null ||
    "${pip[@]}" "${cpu_torch[@]}" --index-url https://download.pytorch.org/whl/cpu 2>/dev/null ||
    echo "$0: no CPU build of PyTorch can be reached, so PyPI's is taken, which brings several GB for CUDA"
fi

# uv installs several times as fast as pip, but does not read which index pip has been told to use.
if index=${UV_DEFAULT_INDEX:-${PIP_INDEX_URL:-$("${pip[@]}" config get global.index-url 2>/dev/null)}}; then
  export UV_DEFAULT_INDEX=$index
fi
export UV_COMPILE_BYTECODE=${UV_COMPILE_BYTECODE:-true} # as pip does
"${pip[@]}" install --quiet 'uv>=0.14'
"$venv/bin/uv" pip install --system-certs --python "$venv/bin/python" \
  --constraint "$root/constraints.txt" --editable "${root}[$extras]"
"$venv/bin/python" -m compileall -q "$root/cr" # where Python may not keep bytecode, each start would compile it again
