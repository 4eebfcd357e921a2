"""The results that hold a network, which other calls can take as their MODEL."""

from collections.abc import Callable
from typing import Any, Self

from pydantic import Field, PrivateAttr

from seqaudit.commands.base.provenance import ClassifierFacts
from seqaudit.commands.base.result import Result
from seqaudit.core.errors import InputError


class HoldsModel(Result):
    _model: Any = PrivateAttr(None)
    _rebuild: Callable[[], Any] | None = PrivateAttr(None)

    def holding(self, model: object, rebuild: Callable[[], object] | None = None) -> Self:
        """A pickle holds `rebuild`, if there is one, in place of the model."""
        self._model, self._rebuild = model, rebuild
        return self

    @property
    def model(self) -> Any:
        """The network, which every function takes as its `model`."""
        if self._model is None:
            if self._rebuild is None:
                raise InputError("result.json holds no network. Open its folder with `load`.")
            self._model = self._rebuild()
        return self._model

    def model_facts(self) -> list[ClassifierFacts]:
        return []

    def __getstate__(self) -> dict[Any, Any]:
        state = super().__getstate__()
        if self._rebuild is not None:
            state["__pydantic_private__"]["_model"] = None
        return state


class HoldsClassifier(HoldsModel):
    network: ClassifierFacts = Field(alias="model")
    """The network. In Python, `model` is the network itself."""

    def model_facts(self) -> list[ClassifierFacts]:
        return [self.network]
