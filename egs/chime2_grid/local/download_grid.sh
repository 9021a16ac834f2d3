#!/usr/bin/env bash
# Fetch GRID's audio from Zenodo, for ./run.sh --grid DIR.
# Usage: local/download_grid.sh [--url URL] DIR
if [ -f path.sh ]; then
  # shellcheck source=/dev/null
  . ./path.sh
fi
exec cr download grid "$@"
