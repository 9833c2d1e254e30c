# A nightly chain of three jobs: the day's errors, their number for each service, and a ranking.
#
#   make DAY=2026-01-31 LOGS=/data/logs OUT=/data/reports
#
# It reads LOGS/DAY, whose lines are "TIME LEVEL SERVICE MESSAGE", and writes under OUT/DAY.
#
# It is safe to run again, or twice at once. Each job has a key, so while the tracker has the job in
# its history, a repeated submit only prints that job's ID. The tracker is thus the only record of
# what was done, and an interrupted make leaves nothing that the next one could mistake.
#
# After a failure, mend the script, run the `job retry` that the error suggests, and run make again.
# To compute a day anew, as when its logs have changed, give another RUN, such as RUN=2. The old
# output stays until the new one is whole.

DAY ?= $(shell date -d yesterday +%F)
LOGS ?= logs
OUT ?= reports
RUN ?= 1
# Asked once, since midnight may pass.
DAY := $(DAY)
HERE := $(dir $(lastword $(MAKEFILE_LIST)))
# The commands get these as variables, so a path may have spaces and quotes.
export DAY LOGS OUT RUN HERE

# $(call submit,STEP) makes the job whose output is OUT/DAY/STEP, and prints its ID.
submit = jobtracker submit --name "$1 $$DAY" --key "$1 $$DAY $$RUN" \
	--output "$$OUT/$$DAY/$1" --overwrite

# Each of these submits one job and all that it needs, and leaves the IDs in shell variables.
errors = errors=$$($(call submit,errors) --input "$$LOGS/$$DAY" \
	--mapper 'awk -f errors.awk' --file "$${HERE}errors.awk")
counts = $(errors) && counts=$$($(call submit,counts) --after "$$errors" \
	--input "$$OUT/$$DAY/errors" --mapper 'cut -f1' --reducer 'uniq -c' --reducers 2)
ranking = $(counts) && ranking=$$($(call submit,ranking) --after "$$counts" \
	--input "$$OUT/$$DAY/counts" --mapper cat --reducer 'sort -rn')

.PHONY: ranking counts errors submit

# The whole chain is with the tracker before the wait begins, and goes on if that is interrupted.
ranking counts errors:
	@$($@) && jobtracker job wait "$$$@"

submit:
	@$(ranking) && echo "$$ranking"
