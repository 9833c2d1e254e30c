#!/usr/bin/env bash
# Counts the lines that mention a licence in this machine's documentation, on a
# tracker and three workers, and checks the answer against a single process.
#
# usage: examples/demo.sh PATH/TO/jobtracker
set -euo pipefail
export LC_ALL=C

jobtracker=$(readlink -f "$1")
scratch=$(mktemp -d)
export JOBTRACKER_ACCESS=$scratch/state/access.json
daemons=()
clean_up() {
  ((${#daemons[@]} == 0)) || kill "${daemons[@]}"
  wait
  rm -rf "$scratch"
}
trap clean_up EXIT

step() { printf '\n== %s\n' "$*"; }

# A lone CR ends a line for jobtracker and not for grep, so there are none here.
find /usr/share/common-licenses /usr/share/doc -type f \
  \( -path '*/common-licenses/*' -o -name copyright \) -print0 |
  sort -z | xargs -0 cat | tr -d '\r' >"$scratch/text"
size=$(wc -c <"$scratch/text")

# On HDFS the file system says where each block is. Here a manifest does: it cuts
# the text into 24 splits, and says that each lies on two of three hosts.
length=$((size / 24 + 1))
for ((i = 0; i * length < size; i++)); do
  printf '{"path": "%s", "start": %d, "length": %d, "hosts": ["node%d", "node%d"]}\n' \
    "$scratch/text" $((i * length)) $length $((i % 3 + 1)) $(((i + 1) % 3 + 1))
done >"$scratch/manifest.jsonl"

step "Starting a tracker and three workers"
"$jobtracker" serve --state-dir "$scratch/state" --listen 127.0.0.1:0 2>"$scratch/tracker.log" &
daemons+=($!)
for host in node1 node2 node3; do
  "$jobtracker" worker --host $host --rack /r1 --map-slots 2 --work-dir "$scratch/work" \
    2>"$scratch/$host.log" &
  daemons+=($!)
done
until (($("$jobtracker" cluster workers | grep -c ACTIVE) == 3)); do
  kill -0 "${daemons[@]}" || { cat "$scratch"/*.log >&2 && exit 1; }
  sleep 0.05
done
"$jobtracker" cluster workers

# grep exits with 1 on a split that has no match, which is no failure here.
mapper='grep -aiE "licen[cs]e" || [ $? = 1 ]'
step "Running $mapper on $size bytes"
job=$("$jobtracker" submit --manifest "$scratch/manifest.jsonl" --mapper "$mapper" \
  --output "$scratch/output" --wait)

step "Where the tasks ran"
"$jobtracker" job tasks "$job"

step "Comparing with the same command in one process"
sh -c "$mapper" <"$scratch/text" >"$scratch/expected"
cat "$scratch"/output/part-* | cmp - "$scratch/expected"
echo "Both give the same $(wc -l <"$scratch/expected") lines."
