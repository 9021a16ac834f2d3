# shellcheck shell=bash
# Put cr, and the Python that has it, first on PATH: the checkout's .venv, or else those of an installed cr.
if [[ -x ../../.venv/bin/cr ]]; then
  PATH=$(cd -P ../../.venv/bin && pwd):$PATH
elif command -v cr >/dev/null; then
  PATH=$(dirname "$(realpath "$(command -v cr)")"):$PATH
fi
export PATH
