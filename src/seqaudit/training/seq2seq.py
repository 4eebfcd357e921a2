"""An encoder with decoders that see nothing of a sentence but its vector."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

END, UNKNOWN = 0, 1

_CLUSTERS = (256, 2048, 16384)  # of the adaptive softmax; words are in order of frequency


class Seq2Seq(nn.Module):
    """An LSTM auto-encoder has one decoder. Skip-thought is a GRU with one for each neighbour."""

    def __init__(
        self, words: int, embedding: int, hidden: int, decoders: int, dropout: float
    ) -> None:
        super().__init__()
        cell = nn.LSTM if decoders == 1 else nn.GRU
        self.embedding = nn.Embedding(words, embedding)
        self.rnn = cell(embedding, hidden, batch_first=True)
        self.decoders = nn.ModuleList(
            cell(embedding + hidden, hidden, batch_first=True) for _ in range(decoders)
        )
        cutoffs = [cut for cut in _CLUSTERS if cut < words] or [words - 1]
        narrowing = 2.0 if hidden >= 64 else 1.0
        self.softmax = nn.AdaptiveLogSoftmaxWithLoss(hidden, words, cutoffs, narrowing, True)
        self.dropout = nn.Dropout(dropout)
        if decoders == 1:  # forget little at first, so that early words reach the end
            nn.init.constant_(self.rnn.get_parameter("bias_ih_l0")[hidden : 2 * hidden], 2.0)

    def vectors(self, sources: Sequence[Tensor]) -> Tensor:
        outputs, _ = self.rnn(self.dropout(self.embedding(self._padded(sources))))
        return outputs[range(len(sources)), [len(source) - 1 for source in sources]]

    def loss(
        self, sources: Sequence[Tensor], targets: Sequence[Tensor], decoder: int
    ) -> tuple[Tensor, int]:
        """The summed loss of the targets' words and ends, and how many those are."""
        padded = self._padded(targets)
        before, after = nn.functional.pad(padded, (1, 0)), nn.functional.pad(padded, (0, 1))
        lengths = torch.tensor([len(target) for target in targets])
        is_real = (torch.arange(after.shape[1]) <= lengths[:, None]).to(after.device)
        outputs, _ = self.decoders[decoder](self._conditioned(before, self.vectors(sources)))
        found = self.softmax(self.dropout(outputs[is_real]), after[is_real])
        return -found.output.sum(), len(found.output)

    @torch.no_grad()
    def decoded(self, sources: Sequence[Tensor], longest: int) -> list[list[int]]:
        """The first decoder's greedy output."""
        vectors, state, words = self.vectors(sources), None, []
        word = torch.full((len(sources), 1), END, device=vectors.device)
        for _ in range(longest):
            output, state = self.decoders[0](self._conditioned(word, vectors), state)
            words.append(word := self.softmax.predict(output[:, 0])[:, None])
        return [row[: [*row, END].index(END)] for row in torch.cat(words, 1).tolist()]

    def _conditioned(self, words: Tensor, vectors: Tensor) -> Tensor:
        beside = vectors[:, None].expand(-1, words.shape[1], -1)
        return torch.cat([self.dropout(self.embedding(words)), beside], 2)

    def _padded(self, sentences: Sequence[Tensor]) -> Tensor:
        return pad_sequence(list(sentences), True, END).to(self.embedding.weight.device)


def bleu(outputs: Sequence[Sequence[object]], references: Sequence[Sequence[object]]) -> float:
    """Corpus BLEU-4 on the words as given, unsmoothed, from 0 to 100."""
    precisions = []
    for n in range(1, 5):
        grams = [
            [Counter(tuple(x[at : at + n]) for at in range(len(x) - n + 1)) for x in side]
            for side in (outputs, references)
        ]
        if not (hits := sum((own & right).total() for own, right in zip(*grams, strict=True))):
            return 0.0
        precisions.append(hits / sum(own.total() for own in grams[0]))
    brevity = min(0.0, 1 - sum(map(len, references)) / sum(map(len, outputs)))
    return 100 * math.exp(brevity) * math.prod(precisions) ** 0.25
