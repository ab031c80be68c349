#!/bin/sh
# On a pull request, with main.bestk at hand. Exit status: 0 passed, 3 failed, 4 undecided.
set -eu
bestk run python "$(dirname "$0")/system.py:new" --cases questions.txt --scale 0:1 \
  --known main.bestk --versus main --margin 0.02 --require new --markdown gate.md
