"""Checks a worker against the rules of docs/protocol.md, for the capabilities that it declares.

For each rule, COMMAND is started anew, with a scripted tracker on this machine's loopback. In its
words, {access} stands for that tracker's access file, which $JOBTRACKER_ACCESS names too, and {dir}
for an empty directory. The exit status is 0 only if every rule that applies is kept.
"""

import argparse
import importlib
import shutil
import sys
import tempfile
import textwrap
from pathlib import Path

from messages import Message, capabilities_of
from rig import BrokenRuleError, Rig
from rule import RULES, Rule
from scripted_tracker import SHORTEST_HOLD

for topic in "session", "command", "input", "output", "reduce":
    importlib.import_module(f"{topic}_rules")


def check(rule: Rule, command: list[str], patience: float) -> tuple[bool, Message | None]:
    """Prints the verdict. Returns whether the rule is kept, and the worker's registration."""
    with tempfile.TemporaryDirectory(prefix="conformance-", ignore_cleanup_errors=True) as name:
        rig = Rig(command, Path(name).resolve(), patience)
        try:
            rig.wait_for_session()
            if rule.applies_to(rig.worker):
                rule.check(rig)
                rig.hold_heartbeats(SHORTEST_HOLD)
                rig.pass_heartbeats(1)
                print(f"ok      {rule.name}", flush=True)
            return True, rig.worker
        except BrokenRuleError as error:
            print(f"BROKEN  {rule.name}\n  The rule: {rule.statement}\n  The worker: {error}")
            if last_lines := rig.worker_output().splitlines()[-10:]:
                print("  It last printed:", *last_lines, sep="\n    ", flush=True)
            return False, rig.worker if rig.tracker.sequences else None
        finally:
            rig.close()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        usage="%(prog)s [OPTION]... -- COMMAND...",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--list", action="store_true", help="print the rules, and check nothing")
    parser.add_argument(
        "--rule",
        action="append",
        choices=[rule.name for rule in RULES],
        metavar="NAME",
        help="check only this rule; may be repeated",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=30,
        metavar="SECONDS",
        help="how long to wait for each thing that the worker must do (default: 30)",
    )
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="starts the worker")
    arguments = parser.parse_args()
    if not arguments.list and not arguments.command:
        parser.error("give the command that starts the worker")
    if arguments.command and not shutil.which(arguments.command[0]):
        parser.error(f"there is no program {arguments.command[0]}")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        for rule in RULES:
            needs = f" (with {', '.join(sorted(rule.needs))})" if rule.needs else ""
            print(f"{rule.name}{needs}\n  {rule.statement}")
        return 0

    worker, kept, broken = None, 0, 0
    for rule in RULES:
        if arguments.rule and rule.name not in arguments.rule:
            continue
        if worker is not None and not rule.applies_to(worker):
            continue
        is_kept, worker = check(rule, arguments.command, arguments.patience)
        if worker is None or (rule is RULES[0] and not is_kept):
            print("No other rule can be checked.")
            return 1
        kept += is_kept and rule.applies_to(worker)
        broken += not is_kept

    print(f"Rules kept: {kept}. Broken: {broken}.")
    checked = {need for rule in RULES if rule.applies_to(worker) for need in rule.needs}
    if unchecked := capabilities_of(worker) - checked:
        print(textwrap.fill(f"No rule checks these capabilities: {', '.join(sorted(unchecked))}."))
    return 0 if kept and not broken else 1


if __name__ == "__main__":
    sys.exit(main())
