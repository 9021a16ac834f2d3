#!/usr/bin/env bash
# Divide a data directory into DATA/split<COUNT>/{1..COUNT}.
# Usage: utils/split_data.sh [--per-utt] DATA COUNT
if [ -f path.sh ]; then
  # shellcheck source=/dev/null
  . ./path.sh
fi
exec cr data split "$@"
