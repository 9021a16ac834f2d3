#!/usr/bin/env bash
# Copy part of a data directory.
# Usage: utils/subset_data_dir.sh [--first|--last|--shortest|--per-spk|--speakers] SOURCE COUNT DEST
#        utils/subset_data_dir.sh --utt-list|--spk-list FILE SOURCE DEST
if [ -f path.sh ]; then
  # shellcheck source=/dev/null
  . ./path.sh
fi
exec cr data subset "$@"
