"""Loading Hugging Face models by name or folder. Code that comes with a model is never run."""

import copy
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from seqaudit.core.errors import InputError
from seqaudit.core.files import sha256_of
from seqaudit.models.capabilities.model import Description
from seqaudit.models.formats.extras import import_extra


class Pretrained(NamedTuple):
    """Attributes:
    missing: The weights that the files lack, and that were therefore drawn at random.
    """

    network: Any
    tokenizer: Any
    origin: Description
    missing: list[str]


def names_a_transformer(text: str) -> bool:
    config = Path(text, "config.json")
    is_saved = os.path.isfile(config) and b"model_type" in config.read_bytes()  # noqa: PTH113
    return text.startswith("hf:") or is_saved


def is_transformer_pair(model: object) -> bool:
    return isinstance(model, tuple | list) and len(model) == 2 and hasattr(model[1], "is_fast")


@dataclass(frozen=True, eq=False)
class HubModel:
    """A model's configuration. Its weights are loaded only once it is known what for.

    Attributes:
        live: The network and its tokenizer, if the user has loaded them.
    """

    name: str
    config: Any
    revision: str | None = None
    live: tuple[Any, Any] | None = None

    @classmethod
    def named(cls, text: str, revision: str | None) -> "HubModel":
        with _loading(text, "a Hugging Face model") as (transformers, name):
            config = transformers.AutoConfig.from_pretrained(
                name, revision=revision, trust_remote_code=False
            )
        return cls(text, config, revision)

    @classmethod
    def in_memory(cls, network: Any, tokenizer: Any) -> "HubModel":
        name = network.config.name_or_path or type(network).__name__
        return cls(name, network.config, live=(network, tokenizer))

    @property
    def architecture(self) -> str:
        if self.live is not None:
            return type(self.live[0]).__name__
        return str((self.config.architectures or [self.config.model_type])[0])


def load_pretrained(model: HubModel, role: str, choose_class: Callable[[Any], str]) -> Pretrained:
    """`choose_class` gets the configuration, may adjust it, and names a class of transformers."""
    if model.live is not None:
        return Pretrained(*model.live, Description(model.name, ""), [])
    config, options = copy.deepcopy(model.config), {"revision": model.revision}
    with _loading(model.name, role) as (transformers, name):
        network, loaded = getattr(transformers, choose_class(config)).from_pretrained(
            name,
            config=config,
            trust_remote_code=False,
            dtype=torch.float32,
            output_loading_info=True,
            **options,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False, **options
        )
        folder = Path(transformers.utils.cached_file(name, "config.json", **options)).parent
    if len(tokenizer) <= len(tokenizer.all_special_tokens):  # made up when its files are missing
        raise InputError(f"hf:{name} has no tokenizer. Add it with tokenizer.save_pretrained.")
    weights = folder / "model.safetensors"
    origin = Description(f"hf:{name}", "", sha256_of(weights) if weights.is_file() else None)
    return Pretrained(network.eval(), tokenizer, origin, sorted(loaded["missing_keys"]))


@contextmanager
def quiet_transformers() -> Iterator[Any]:
    """The library, without its warnings: what matters in them is said in seqaudit's own words."""
    transformers = import_extra("transformers", "hf", "A Hugging Face model")
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(text: str, role: str) -> Iterator[tuple[Any, str]]:
    name = text.removeprefix("hf:")
    if name.startswith(("/", ".", "~")):  # no hub name does
        name = str(Path(name).expanduser().absolute())
        if not Path(name).is_dir():
            raise InputError(f"{name} is not a folder. Give the one that save_pretrained wrote.")
    try:
        with quiet_transformers() as transformers:
            yield transformers, name
    except InputError:
        raise
    except Exception as error:  # the hub's client, the config and the weights each have their own
        reason = str(error).strip().split("\n")[0]
        if "trust_remote_code" in str(error):
            reason = "it needs code of its own, which seqaudit does not run"
        raise InputError(
            f"hf:{name} cannot be loaded as {role} ({reason}). Check the name or the folder; or "
            "load the model yourself, and give it as file.py:name."
        ) from error
