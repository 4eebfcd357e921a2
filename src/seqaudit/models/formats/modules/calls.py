"""Finding out how to call a module: on whole words, at one length only, or a step at a time."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import accumulate
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from seqaudit.core.errors import InputError, listing
from seqaudit.core.words import Floats, Ints
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.batch_check import (
    ONE_AT_A_TIME,
    agree,
    attempt,
    padded_words,
    token_rows,
)
from seqaudit.models.formats.calling import AXES, Runner
from seqaudit.models.formats.modules import arguments
from seqaudit.models.formats.modules.copy import ModuleCopy, scores_in
from seqaudit.models.formats.modules.sizes import input_widths, lengths_taken, token_tables
from seqaudit.models.formats.modules.steps import possible_steps
from seqaudit.models.formats.one_step import looped
from seqaudit.models.formats.side_inputs import Call, Fill, filler, find_call, guessed_padding
from seqaudit.models.formats.tensors import is_convolutional, safe_length

_MOST_FIXED_BATCH = 4096


class ModuleCalls:
    """Attributes:
    width: Of the one-hot vectors that the module takes, which may have spare places at the end.
    only_length: The one length that it takes, if that had to be found out.
    most_tokens: A limit on the length, so that a longer word is refused with the true cause.
    """

    def __init__(self, copy: ModuleCopy, card: ModelCard, source: str) -> None:
        self._copy, self._card, self._source = copy, card, source
        self._required, self._optional = arguments.later_arguments(copy.module)
        self._inputs = arguments.side_inputs_of(self._required, copy)
        self._is_convolutional = is_convolutional(copy.tensors)
        self._safe = safe_length(x.shape for x in copy.tensors.values() if self._is_convolutional)
        self._length = card.conventions.pad_to
        self._state_size: int | None = None
        self.width = len(card.vocabulary)
        self.only_length: int | None = None
        self.most_tokens: int | None = None

    def find(self) -> Call:
        tokens, failures = len(self._card.vocabulary), []
        wider = [] if token_tables(self._copy.module) else input_widths(self._copy.module)
        widths = [tokens, *(width for width in wider if width > tokens)]
        for find in (self._at_any_length, self._at_some_lengths):
            for self.width in widths:
                try:
                    if call := find():
                        return call
                except _WrongLength:
                    raise
                except InputError as failure:
                    failures.append(failure)
        raise failures[0]

    def restarted(self, runner: Runner) -> Runner:
        """A loop holds on to its first state, so this asks the module for that again."""
        if runner.make_stepper is None:
            return runner
        found = looped(possible_steps(self._copy, self._widened), self._card)
        return found.runner if found else runner

    def doubts_on_padding(self, runner: Runner) -> tuple[str, ...]:
        """Nothing says whether the owner's code passes an argument that has a default."""
        tables, conventions = token_tables(self._copy.module), self._card.conventions
        doubts = guessed_padding(
            self._inputs, self._card, tables[0].padding_idx if tables else None
        )
        names = list(filter(arguments.marks_padding, self._optional))
        if not names or not (conventions.pad_to or conventions.prepare or self.only_length):
            return doubts
        with suppress(InputError):
            inputs = arguments.side_inputs_of([*self._required, *names], self._copy)
            told = find_call(self._forms, inputs, self._card, self._source)
            ids = padded_words(runner, self._card)
            if not told.caveats and agree(attempt(told.runner, ids), attempt(runner, ids)):
                return doubts
        return (
            *doubts,
            f"The module is not given its optional {listing(names)}, so it reads padding. If your "
            "code passes that, remove its default value in `forward`.",
        )

    def _at_any_length(self) -> Call:
        """A module that can do both is given whole words, since it may pool over them."""
        loop = looped(possible_steps(self._copy, self._widened), self._card)
        self._state_size = loop.cell.start.numel() if loop else None
        try:
            return self._on_whole_words()
        except InputError:
            if loop is None:
                raise
        first = f"what {self._copy.start_method} makes" if self._copy.start_method else "zeros"
        return Call(loop.runner, lambda ids: {}, (*loop.notes, f"Its first state is {first}."))

    def _at_some_lengths(self) -> Call | None:
        if not self._copy.is_on_cpu:  # a GPU does not survive a bad index
            return None
        fill = filler(self._inputs, [each.fillings[0] for each in self._inputs], self._card)
        forms = [form for form in self._forms(fill) if form.axes != "unbatched"]
        if token_tables(self._copy.module):
            forms = [form for form in forms if form.one_hot is None]
        taken = lengths_taken(forms, token_rows(self._card)[-1])
        if taken is None or taken in ((1, None), (1, 1)):
            return None
        least, most = taken
        given = self._card.conventions.pad_to
        if given is not None and not least <= given <= (most or given):
            span = f"at least {least}" if most is None else f"{least} to {most}"
            raise _WrongLength(
                f"{self._source} takes {f'only {least}' if least == most else span} tokens at a "
                f"time, not {given}. Pad words to that length with --pad-to."
            )
        self._safe, self._length = max(self._safe, least), given or most
        self.only_length = least if least == most else None
        return self._on_whole_words()

    def _on_whole_words(self) -> Call:
        call = find_call(self._forms, self._inputs, self._card, self._source)
        if call.runner.batch == 1 and call.runner.axes != "unbatched":
            return call._replace(assumptions=(*call.assumptions, ONE_AT_A_TIME))
        return call

    def _forms(self, fill: Fill) -> list[Runner]:
        tokens, call = len(self._card.vocabulary), partial(self._call, fill)
        plain = Runner(call, "batch-first", length=self._length, safe_length=self._safe)
        forms = [
            replace(plain, axes=axes, one_hot=one_hot, batch=1 if axes == "unbatched" else None)
            for one_hot in (None, tokens)
            for axes in AXES
        ]
        if numbers := self._card.numbers:
            forms += [replace(form, numbers=numbers) for form in forms if form.one_hot]
        if self._is_convolutional:
            forms.append(replace(plain, call=partial(call, channels_first=True), one_hot=tokens))
        size = getattr(self._copy.module, "batch_size", None)
        if type(size) is int and 1 < size <= _MOST_FIXED_BATCH:
            forms += [replace(form, batch=size) for form in forms if form.batch is None]
        return forms

    def _call(self, fill: Fill, x: Any, ids: Ints, channels_first: bool = False) -> Floats:
        if self.most_tokens is not None and ids.shape[1] > self.most_tokens:
            raise ValueError(f"it has positions for only {self.most_tokens} tokens")
        with self._copy.running():
            x = self._widened(torch.from_numpy(x))
            if any(map(arguments.takes_offsets, self._required)):
                x = x.flatten()
            self._copy.reset(len(ids))
            output = self._copy(x.transpose(1, 2) if channels_first else x, fill(ids))
        # Broadcasting lets a cell take a whole word without complaint, and without any recurrence.
        if self._state_size is not None:
            sizes = [each.numel() for each in tree_leaves(output)[1:] if torch.is_tensor(each)]
            if self._state_size * len(ids) not in accumulate(sizes):
                raise ValueError("it does not give one state for each word")
        return self._copy.tape.array_of(scores_in(output))

    def _widened(self, x: Any) -> Any:
        spare = self.width - len(self._card.vocabulary)
        return torch.nn.functional.pad(x, (0, spare)) if spare and x.is_floating_point() else x


class _WrongLength(InputError):
    """The module works, but not at the length that the user gave."""
