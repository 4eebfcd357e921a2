"""An `nn.Module` in memory: a way to call it, and its weights in case they can be converted."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from torch import Tensor, nn

from seqaudit.core.errors import InputError
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.vocabularies import WrongVocabulary
from seqaudit.models.formats.batch_check import agree, attempt, mended, random_words, token_rows
from seqaudit.models.formats.contents import Program
from seqaudit.models.formats.modules.calls import ModuleCalls
from seqaudit.models.formats.modules.copy import ModuleCopy, unwrapped
from seqaudit.models.formats.modules.gradients import module_gradients
from seqaudit.models.formats.modules.sizes import input_widths, position_limit, token_tables
from seqaudit.models.formats.modules.user_class import BuiltModule
from seqaudit.models.formats.side_inputs import Call
from seqaudit.models.formats.tensors import is_convolutional, possible_rows
from seqaudit.models.formats.undisturbed import undisturbed

_NOISE = 2e-3  # in an output; with less, a random module can still be studied


def module_program(module: nn.Module, source: str) -> Program:
    own = unwrapped(module.module if isinstance(module, BuiltModule) else module)
    rows = [table.num_embeddings for table in token_tables(own)]
    if not rows:
        state = {name: v for name, v in own.state_dict().items() if isinstance(v, Tensor)}
        rows = list(dict.fromkeys([*input_widths(own), *possible_rows(state)]))
    return Program("a torch module", lambda card: LiveModule(module, card, source), rows)


class LiveModule:
    name = "the module's own forward pass"

    def __init__(self, module: nn.Module, card: ModelCard, source: str) -> None:
        built = module if isinstance(module, BuiltModule) else BuiltModule(module, {}, [], [])
        self._copy, self._card, self._source = ModuleCopy(built.module, source), card, source
        self._ignored = built.ignored
        own = self._copy.tensors
        # New weights are rounded as the file will store them.
        self._copy.tensors = {k: v.to(built.halved.get(k, v.dtype)) for k, v in own.items()}
        self.assumptions, self.caveats = tuple(built.assumptions), tuple(built.caveats)
        self.summary = type(self._copy.module).__name__
        self.is_convolutional = is_convolutional(self._copy.tensors)

        self._calls = ModuleCalls(self._copy, card, source)
        self._tables = [table.num_embeddings for table in token_tables(self._copy.module)]
        try:
            call = self._call_from_a_fresh_state()
        except InputError as error:
            if self._tables and len(card.vocabulary) > self._tables[0]:
                raise self._misfit(f"the embedding has {self._tables[0]} rows") from error
            raise
        self._check_vocabulary(call)
        self._ids = random_words(call.runner, token_rows(card))
        self._check_randomness(call)
        runner, notes = mended(call.runner, card)
        self.assumptions += (*call.assumptions, *notes)
        self.caveats += (*call.caveats, *self._calls.doubts_on_padding(runner))
        if runner.length is None and self._copy.is_on_cpu:  # a GPU does not survive a bad index
            limit = position_limit(runner, self._copy.tensors, token_rows(card)[0])
            if limit is not None:
                self._calls.most_tokens = limit
                self.assumptions += (f"It has positions for at most {limit} tokens.",)
        self.runner = replace(
            runner,
            length=self._calls.only_length,
            ends_linear=self._copy.ends_linear(lambda: runner(self._ids)),
            make_gradients=partial(module_gradients, self._copy),
            weights=self._copy,
        )

    def weights(self) -> tuple[Mapping[str, Tensor], dict[str, Any]]:
        """The state dict, and the conventions that the module's attributes state."""
        facts: dict[str, Any] = {}
        for part in self._copy.module.modules():
            if isinstance(part, nn.Embedding) and part.max_norm is not None:
                facts["max_norm"] = part.max_norm
        if idle := self._copy.idle_tensors(lambda: self.runner(self._ids)):
            facts["ignore"] = idle
        return {**self._ignored, **self._copy.tensors}, facts

    def _call_from_a_fresh_state(self) -> Call:
        """A module that keeps a state between calls is reset as its owner would, if it says how."""
        copy, keeps = self._copy, "The module keeps a state between calls"
        try:
            call = self._calls.find()
        except InputError:
            if copy.start_method is None:
                raise
        else:
            if not self._keeps_state(call):
                return call
            if copy.start_method is None:
                if copy.starts_blank:
                    self.assumptions += (f"{keeps}, which is cleared before each word.",)
                else:
                    self.caveats += (f"{keeps}. Each word starts from the one that it came with.",)
                return call
        copy.resets = True
        self.assumptions += (f"{keeps}, which {copy.start_method} resets before each word.",)
        return self._calls.find()

    def _keeps_state(self, call: Call) -> bool:
        ids = random_words(call.runner, token_rows(self._card))[:2]
        fresh = call.runner(ids)
        with self._copy.remembering():
            attempt(call.runner, ids)
            again = attempt(call.runner, ids)
        return again is None or bool(abs(again - fresh).max() > 1e-6 * abs(fresh).max())

    def _check_vocabulary(self, call: Call) -> None:
        vocabulary, runner = self._card.vocabulary, call.runner
        if runner.one_hot is None:
            if self._tables and not any(map(vocabulary.fits, self._tables)):
                raise self._misfit(f"the embedding has {self._tables[0]} rows")
        elif runner.numbers is None and not vocabulary.fits(self._calls.width):
            raise self._misfit(f"the module takes vectors of {self._calls.width}")

    def _misfit(self, size: str) -> WrongVocabulary:
        return WrongVocabulary(
            f"The alphabet has {len(self._card.vocabulary)} symbols, but {size}. List every token "
            "in --vocab, special ones too, or give the first one's row with --first-row."
        )

    def _check_randomness(self, call: Call) -> None:
        """Every call puts the random streams back, so chance shows only between seeds."""
        # A random first state is soon forgotten, so the words are short.
        ids, outputs = self._ids[:, : call.runner.length or call.runner.safe_length], []
        for seed in (1, 2):
            with undisturbed(seed):
                outputs.append(self._calls.restarted(call.runner)(ids))
        noise = abs(outputs[0] - outputs[1]).max()
        if noise > _NOISE:
            raise InputError(
                f"{self._source} is random even in eval mode: the same word got different outputs, "
                f"{noise:.2g} apart. In its code, pass training=self.training to dropout, and "
                "start a hidden state from zeros."
            )
        if noise > 0 and not agree(*outputs):
            self.caveats += (f"The module is random even in eval mode, by about {noise:.1g}.",)
