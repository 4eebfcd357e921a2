"""A Hugging Face token classifier as a tagger of words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seqaudit.core.words import Floats, Ints, Word, Words
from seqaudit.models.blackbox.spelling import Spelling
from seqaudit.models.capabilities.tagger import Tagger
from seqaudit.models.transformer.classifier import TextReader
from seqaudit.models.transformer.limits import NO_LIMIT, require_offsets
from seqaudit.models.transformer.runner import TOKENIZED_AT_ONCE

if TYPE_CHECKING:
    from seqaudit.models.transformer.model import TransformerModel


class TextTagger(TextReader, Tagger):
    """A symbol's answer is that at its first piece, which is the one that such models learn."""

    def __init__(self, whole: "TransformerModel", spelling: Spelling) -> None:
        super().__init__(whole, spelling)
        self.capabilities = whole.capabilities
        tokenizer, most = self._runner.tokenizer, self._runner.max_tokens
        require_offsets(tokenizer, self.description.source)
        tokenizer.truncation_side = "right"
        self.description = self.description.assuming(
            "A word's symbols are joined with spaces, and the model's own tokenizer reads the "
            "text. A symbol's answer is that at its first piece."
        )
        if most < NO_LIMIT:
            self.longest = most - tokenizer.num_special_tokens_to_add()
            self.description = self.description.assuming(
                f"The model reads {most} tokens, so only {self.longest} symbols get an answer. "
                "If they have more pieces than that, the rest is read as a text of its own."
            )

    def symbol_scores(self, words: Words) -> Floats:
        scores = np.zeros((words.lengths.sum(), len(self.labels)), np.float32)
        starts = words.lengths.cumsum() - words.lengths
        waiting = [
            (start, self.alphabet.decode(code)[: self.longest])
            for start, code in zip(starts.tolist(), words, strict=True)
            if len(code)
        ]
        while waiting:
            part, waiting = waiting[:TOKENIZED_AT_ONCE], waiting[TOKENIZED_AT_ONCE:]
            waiting += self._fill(scores, part)
        return self.card.accepting_last(scores)

    def _fill(self, scores: Floats, texts: Sequence[tuple[int, Word]]) -> list[tuple[int, Word]]:
        """Writes each text's answers from its row on, and returns the ends that were cut off."""
        tokens, ends = self._runner.tokenize([" ".join(word) for _, word in texts]), []
        for at, logits in self._runner.logits(tokens):
            (start, word), encoding = texts[at], tokens.encodings[at]
            symbols, pieces = _first_pieces(word, encoding)
            scores[start + symbols] = logits[pieces]
            is_cut = len(encoding.ids) == self._runner.max_tokens
            reached = int(symbols[-1]) + 1 if is_cut else len(word)
            if reached < len(word):
                ends.append((start + reached, word[reached:]))
            if len(symbols) < reached:
                self._doubt("Some symbols have no pieces, and are given logits of zero.")
        if ends:
            self._doubt(
                f"Where a text has more than {self._runner.max_tokens} tokens, the rest is read "
                "as a text of its own."
            )
        return ends

    def _doubt(self, sentence: str) -> None:
        self.description = self.description.doubting(sentence)


def _first_pieces(word: Word, encoding: Any) -> tuple[Ints, Ints]:
    """The symbols that have pieces, and the position of the first piece of each."""
    own = np.flatnonzero([sequence is not None for sequence in encoding.sequence_ids])
    symbol_ends = np.cumsum([len(symbol) + 1 for symbol in word]) - 1
    # A piece that is only the space before a symbol ends after the symbol before it.
    owners = symbol_ends.searchsorted(np.reshape(encoding.offsets, (-1, 2))[own, 1])
    symbols, firsts = np.unique(owners, return_index=True)
    return symbols, own[firsts]
