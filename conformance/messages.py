"""The API's messages, made from the .proto files as this module is imported."""

import subprocess
import tempfile
import types
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, message_factory  # type: ignore[import]

# The classes exist only at run time, so there is no better type for them.
Message = Any


def _load() -> types.SimpleNamespace:
    protos = Path(__file__).parents[1] / "proto"
    services = [protos / f"jobtracker/v1/{name}_service.proto" for name in ("worker", "shuffle")]
    with tempfile.NamedTemporaryFile() as out:
        subprocess.run(
            ["protoc", "-I", protos, "--include_imports", "-o", out.name, *services], check=True
        )
        files = descriptor_pb2.FileDescriptorSet.FromString(Path(out.name).read_bytes()).file
    classes = message_factory.GetMessages(list(files))
    return types.SimpleNamespace(
        **{name.removeprefix("jobtracker.v1."): kind for name, kind in classes.items()}
    )


api = _load()


def _names_of(field: Any, prefix: str) -> dict[int, str]:
    return {value.number: value.name.removeprefix(prefix) for value in field.enum_type.values}


_STATES = _names_of(api.AttemptReport.DESCRIPTOR.fields_by_name["state"], "ATTEMPT_STATE_")
_CAPABILITIES = _names_of(api.WorkerInfo.DESCRIPTOR.fields_by_name["capabilities"], "CAPABILITY_")

# Of what this test checks, what a worker that declares nothing promises by each runner.
_IMPLIED = {
    "command": "FILE_SPLITS COMBINED_SPLITS OPAQUE_SPLITS LINES HEADERS STDOUT OUTPUT PROPERTIES "
    "SHIPPED_FILES",
    "streaming": "REDUCES",
    "records": "ITEM_SPLITS DECODING RECORDS RAW_INPUT COMPRESSED_OUTPUT REDUCES SORT_OPTIONS",
}


def state_of(report: Message) -> str:
    """Such as "RUNNING"."""
    return _STATES.get(report.state, "UNSPECIFIED")


def capabilities_of(worker: Message) -> set[str]:
    """Such as "LINES", for a WorkerInfo."""
    if worker.capabilities:
        return {_CAPABILITIES[number] for number in worker.capabilities if number in _CAPABILITIES}
    return {name for runner in worker.runners for name in _IMPLIED.get(runner, "").split()}
