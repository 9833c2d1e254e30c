"""The rules of sessions, heartbeats and orders. Every worker must keep them."""

import os

from messages import api, capabilities_of
from rig import Rig, expect, expect_equal
from rule import rule
from scripted_tracker import LONGEST_HOLD, SHORTEST_HOLD, Attempt


class LongTask:
    """An attempt whose shell has a child, and that runs until the rig's gate opens."""

    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        # Both processes hold this pipe open, so its other end shows whether either lives.
        os.mkfifo(rig.directory / "pipe")
        self._pipe = os.open(rig.directory / "pipe", os.O_RDONLY | os.O_NONBLOCK)
        note_start = f"echo started >>{rig.path('starts')}"
        mapper = f"exec 9>{rig.path('pipe')}; ({note_start}; {rig.gate()}) & wait; echo done"
        self.attempt: Attempt = rig.start(rig.job(mapper))
        rig.wait_for_state(self.attempt, "RUNNING")
        rig.wait_until(self.starts, "start the command")

    def __del__(self) -> None:
        os.close(self._pipe)

    def starts(self) -> int:
        path = self.rig.directory / "starts"
        return len(path.read_text().split()) if path.exists() else 0

    def is_gone(self) -> bool:
        try:
            return os.read(self._pipe, 1) == b""
        except BlockingIOError:
            return False

    def finish(self) -> None:
        self.rig.open_gate()
        expect_equal("the command's output", self.rig.stdout_of(self.attempt), b"done\n")
        expect_equal("the number of times that it ran the command", self.starts(), 1)


@rule()
def registers(rig: Rig) -> None:
    """A worker registers an ID, a host, slots and runners, and then sends heartbeats."""
    worker = rig.worker
    expect(worker.worker_id and worker.host, "it registered no worker_id or no host")
    expect(worker.map_slots > 0, "it registered no map slot")
    expect("command" in worker.runners, "it did not register the runner `command`")
    capabilities = capabilities_of(worker)
    expect(
        "STDOUT" in capabilities and capabilities & {"FILE_SPLITS", "ITEM_SPLITS"},
        "this test can check only a worker that has STDOUT, and FILE_SPLITS or ITEM_SPLITS",
    )
    expect(
        "REDUCES" not in capabilities or worker.shuffle.address,
        "it has REDUCES, and registered no `shuffle` address",
    )
    rig.pass_heartbeats()


@rule()
def repeats_the_epoch(rig: Rig) -> None:
    """A heartbeat carries the highest epoch that its session has been told."""
    with rig.script() as tracker:
        tracker.epoch = 7
    rig.wait_until(lambda: tracker.latest.epoch == 7, "send back the epoch")
    with rig.script():
        tracker.epoch = 6
    rig.pass_heartbeats()
    expect_equal("its epoch, after answers with 7 and then 6,", tracker.latest.epoch, 7)


@rule()
def reports_at_once(rig: Rig) -> None:
    """When an attempt ends, the worker says so without waiting for its last call's answer."""
    task = LongTask(rig)
    rig.hold_heartbeats(LONGEST_HOLD)
    rig.wait_until(lambda: rig.tracker.is_holding, "go on sending heartbeats")
    task.finish()


@rule()
def waits_for_answers(rig: Rig) -> None:
    """While nothing changes, the worker leaves its heartbeat with the tracker."""
    rig.hold_heartbeats(LONGEST_HOLD)
    before = len(rig.tracker.sequences)
    for _ in range(2):
        rig.run("sleep 0.3")
    sent = len(rig.tracker.sequences) - before
    expect(sent <= 20, f"it sent {sent} heartbeats for two attempts")


@rule()
def repeats_results(rig: Rig) -> None:
    """A result is in every heartbeat until it is acknowledged, and is then forgotten."""
    with rig.script() as tracker:
        tracker.acknowledges = False
    rig.run("true")
    rig.pass_heartbeats()
    with rig.script():
        tracker.acknowledges = True
    rig.wait_until(lambda: not tracker.latest.attempts, "forget a result that was acknowledged")


@rule()
def ignores_repeated_orders(rig: Rig) -> None:
    """A launch of an attempt that is held, and orders for one that is not, change nothing."""
    task = LongTask(rig)
    unknown = rig.prepare(rig.job("true")).id
    with rig.script() as tracker:
        tracker.extra_orders = api.HeartbeatResponse(
            launches=[task.attempt.launch], kills=[unknown], acknowledged=[unknown]
        )
    rig.pass_heartbeats(15)
    task.finish()


@rule()
def ignores_overtaken_answers(rig: Rig) -> None:
    """Only the answer to the latest heartbeat is obeyed."""
    task = LongTask(rig)
    withdrawn = rig.prepare(rig.job("true"))
    rig.hold_heartbeats(LONGEST_HOLD)
    with rig.script() as tracker:
        tracker.overtaken_orders = api.HeartbeatResponse(launches=[withdrawn.launch])
    rig.wait_until(lambda: tracker.is_holding, "go on sending heartbeats")
    task.finish()
    rig.hold_heartbeats(SHORTEST_HOLD)
    rig.run("true")
    rig.pass_heartbeats()


@rule()
def kills(rig: Rig) -> None:
    """A kill ends all of an attempt's processes, and only then is it reported as KILLED."""
    task = LongTask(rig)
    with rig.script():
        task.attempt.is_killed = True
    rig.wait_for_state(task.attempt, "KILLED")
    rig.wait_until(task.is_gone, "end the processes of an attempt that it reported as KILLED")
    rig.run("true")


@rule()
def outlasts_outages(rig: Rig) -> None:
    """After UNAVAILABLE or a broken connection, a worker keeps its session and its attempts."""
    with rig.script() as tracker:
        tracker.refusals.update(ReadJobFile=2, DecodeSplit=1)
    task = LongTask(rig)
    with rig.script():
        tracker.refusals["Heartbeat"] = 2
    rig.pass_heartbeats()
    tracker.restart()
    rig.pass_heartbeats()
    expect_equal("the number of times that it registered", len(tracker.registrations), 1)
    task.finish()


@rule()
def starts_over(rig: Rig) -> None:
    """After NOT_FOUND, a worker kills all attempts, forgets all results and registers again."""
    with rig.script() as tracker:
        tracker.acknowledges = False
    rig.run("true")
    task = LongTask(rig)
    with rig.script():
        tracker.session = 0
        tracker.refusals["Register"] = 1
    rig.wait_until(lambda: tracker.session and tracker.sequences, "register again")
    rig.wait_until(task.is_gone, "kill the attempts of a session that is over")
    rig.run("true")
