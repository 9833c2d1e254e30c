#!/usr/bin/env bash
# Runs fuzz targets, or all of them, each for SECONDS. What they learn is kept
# beside the program, and so is any input that fails.
#
# usage: tests/fuzz/run.sh FUZZER SECONDS [TARGET]...
set -euo pipefail

readonly FUZZER=$1 SECONDS_EACH=$2
targets=("${@:3}")
((${#targets[@]})) ||
  targets=(split_files job_xml manifest config scenario task_streams text hdfs map_output tables
    heartbeats codecs records keys_and_items)

# seed TARGET DIRECTORY
seed() {
  local path
  case $1 in
    split_files)
      for path in tests/data/splits/*; do
        cat "$path/job.splitmetainfo" "$path/job.split" >"$2/${path##*/}"
      done
      ;;
    config) cp examples/jobtracker.toml "$2" ;;
    scenario) cp examples/scenario.json "$2" ;;
  esac
  if [[ -d tests/data/fuzz/$1 ]]; then cp "tests/data/fuzz/$1"/* "$2"; fi
}

for target in "${targets[@]}"; do
  corpus=$FUZZER-corpus/$target
  mkdir -p "$corpus"
  seed "$target" "$corpus"
  if ! FUZZ_TARGET=$target "$FUZZER" "$corpus" -max_total_time="$SECONDS_EACH" -max_len=4096 \
    -timeout=60 -artifact_prefix="$corpus-" 2>"$corpus.log"; then
    tail -n 60 "$corpus.log"
    echo "$target failed. Once it is fixed, keep the input in tests/data/fuzz/$target/."
    exit 1
  fi
  echo "$target: $(tail -n 1 "$corpus.log")"
done
