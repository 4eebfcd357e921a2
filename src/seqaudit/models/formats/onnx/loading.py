"""Reading an ONNX file, and the weights that it keeps in files beside it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seqaudit.core.errors import InputError, first_line
from seqaudit.core.extras import import_extra

_MOST_BYTES = 2**31 - 1  # protobuf's own limit


def load_graph(path: Path) -> Any:
    """With all its tensors in memory, so that the runtime opens no file."""
    onnx = import_extra("onnx", "onnx", "Reading an ONNX file")
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        total = path.stat().st_size
        for tensor in _tensors(model):
            if tensor.data_location == tensor.EXTERNAL:
                entries = {each.key: each.value for each in tensor.external_data}
                file = _data_file(path, entries.get("location", ""))
                total += int(entries.get("length", file.stat().st_size))
                if total > _MOST_BYTES:
                    raise InputError(f"{path} with its data is over the limit of 2 GB.")
                onnx.external_data_helper.load_external_data_for_tensor(tensor, str(path.parent))
    except InputError:
        raise
    except Exception as error:  # protobuf and onnx each have their own
        raise unloadable(path, error) from error
    return model


def start_session(model: Any) -> Any:
    runtime = import_extra("onnxruntime", "onnx", "Running an ONNX file")
    options = runtime.SessionOptions()
    options.log_severity_level = 4  # failures arrive as exceptions, and most are trials
    options.intra_op_num_threads = 1 if model.ByteSize() < 2**22 else 0
    return runtime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )


def unloadable(path: Path, error: Exception) -> InputError:
    reason = first_line(error)
    return InputError(f"{path} cannot be loaded as ONNX ({reason:.300}). Export it again.")


def _data_file(model: Path, location: str) -> Path:
    file = (model.parent / location).resolve()
    if not file.is_relative_to(model.parent.resolve()):
        raise InputError(
            f"{model} keeps weights in {location!r:.80}, which is outside its folder, and so is "
            "not read. Save the model again with its data beside it."
        )
    if not file.is_file():
        raise InputError(
            f"{model} keeps weights in {location!r:.80}, which is missing. If the exporter wrote a "
            ".data file, keep it in the same folder."
        )
    return file


def _tensors(message: Any) -> Iterator[Any]:
    """Wherever they are: in subgraphs, functions and sparse tensors too."""
    if message.DESCRIPTOR.name == "TensorProto":
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from _tensors(inner)
