"""The list of rules. Each is a function, whose docstring states it."""

from collections.abc import Callable
from dataclasses import dataclass

from messages import Message, capabilities_of
from rig import Rig

Check = Callable[[Rig], None]


@dataclass
class Rule:
    check: Check
    # Capabilities, or in lower case the fields of WorkerInfo that must be set.
    needs: set[str]

    @property
    def name(self) -> str:
        return self.check.__name__.replace("_", "-")

    @property
    def statement(self) -> str:
        return str(self.check.__doc__)

    def applies_to(self, worker: Message) -> bool:
        set_fields = {field.name for field, _ in worker.ListFields()}
        return self.needs <= capabilities_of(worker) | set_fields


RULES: list[Rule] = []


def rule(*needs: str) -> Callable[[Check], Check]:
    def add(check: Check) -> Check:
        RULES.append(Rule(check, set(needs)))
        return check

    return add
