#!/bin/sh
# On main: score every question, and keep main.bestk as an artifact. An old journal would be
# resumed with its old scores, so it goes first.
set -eu
rm -f main.bestk main.bestk-wal main.bestk-shm
bestk score python "$(dirname "$0")/system.py:main" --cases questions.txt --scale 0:1 \
  --journal main.bestk
