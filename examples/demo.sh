#!/usr/bin/env bash
# Counts the lines that mention a licence in this machine's documentation, which
# is spread over three workers, and checks the answer against a single process.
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

# Each worker gets a directory that only it serves, as if it were on a machine of
# its own. The first has half of the text.
# A lone CR ends a line for jobtracker and not for grep, so there are none here.
disks=$scratch/disks
mkdir -p "$disks"/node{1,2,3}/text
find /usr/share/common-licenses /usr/share/doc -type f \
  \( -path '*/common-licenses/*' -o -name copyright \) -print0 |
  sort -z | xargs -0 cat | tr -d '\r' >"$scratch/text"
split --number l/24 --numeric-suffixes "$scratch/text" "$disks/node1/text/"
mv "$disks"/node1/text/1[2-7] "$disks/node2/text"
mv "$disks"/node1/text/{1[89],2?} "$disks/node3/text"

step "Starting a tracker and three workers"
"$jobtracker" serve --state-dir "$scratch/state" --listen 127.0.0.1:0 2>"$scratch/tracker.log" &
daemons+=($!)
for host in node1 node2 node3; do
  "$jobtracker" worker --host $host --rack /r1 --map-slots 2 --work-dir "$scratch/work" \
    --data-rw "$disks/$host" 2>"$scratch/$host.log" &
  daemons+=($!)
done
until (($("$jobtracker" cluster workers | grep -c ACTIVE) == 3)); do
  kill -0 "${daemons[@]}" || { cat "$scratch"/*.log >&2 && exit 1; }
  sleep 0.05
done
"$jobtracker" cluster workers

# grep exits with 1 on a split that has no match, which is no failure here.
mapper='grep -aiE "licen[cs]e" || [ $? = 1 ]'
input="node://*$disks/*/text"
output=node://node3$disks/node3/output
step "Running $mapper on $input"
job=$("$jobtracker" submit --input "$input" --mapper "$mapper" --output "$output" --wait)

step "Where the tasks ran"
"$jobtracker" job tasks "$job"

step "Comparing with the same command in one process"
sh -c "$mapper" <"$scratch/text" >"$scratch/expected"
"$jobtracker" files cat "$output" | cmp - "$scratch/expected"
echo "Both give the same $(wc -l <"$scratch/expected") lines."
