"""Text, and encoders whose vectors hold known things."""

import zlib

import numpy as np
import torch

from seqaudit.data.vocabulary import Vocabulary
from seqaudit.models.capabilities.model import Description
from seqaudit.models.compute.head import Dense
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.recurrent.assembly import StoredNetwork
from seqaudit.models.recurrent.classifier import RecurrentClassifier
from seqaudit.models.recurrent.layout import Layout
from seqaudit.models.recurrent.weights import RecurrentLayer, RecurrentWeights

WORDS = [f"w{n}" for n in range(60)]


def sentences(count, seed=0, lengths=(3, 12)):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, rng.integers(*lengths))) for _ in range(count)]


def noise(key, width=8):
    """A fixed random vector for each key."""
    return np.random.default_rng(zlib.crc32(repr(key).encode())).standard_normal(width)


def random_layer(cell, inputs, units):
    gates = {"lstm": 4, "gru": 3, "gru-paper": 3}.get(cell, 1) * units
    tensors = [torch.randn(shape) / 3 for shape in ((gates, inputs), (gates, units), gates, gates)]
    return RecurrentLayer(cell, *tensors, (torch.zeros(units),) * (1 + (cell == "lstm")))


def classifier(weights, tokens=WORDS):
    """From layers that no state dict holds."""
    card, layout = ModelCard(Vocabulary(tuple(tokens))), Layout("embedding", (), (), (), ())
    return RecurrentClassifier(
        StoredNetwork({}, layout, card), weights, Description("net", "a net")
    )


def carrier():
    """Its state holds bit 0 and bit 1 of the last word's number. Its output reads bit 0 alone."""
    torch.manual_seed(0)
    numbers = torch.arange(len(WORDS))
    bits = torch.stack([numbers % 2, numbers // 2 % 2], 1) * 2.0 - 1
    # Each noise vector goes with all four pairs of bits, so that nothing is correlated.
    embedding = torch.cat([bits, torch.randn(len(WORDS) // 4, 10).repeat_interleave(4, 0)], 1)
    turn = torch.linalg.qr(torch.randn(12, 12))[0]
    zeros = torch.zeros(12)
    layer = RecurrentLayer("relu", turn, torch.zeros(12, 12), zeros + 10, zeros, (zeros,))
    read = 3 * turn.T[:1]
    head = Dense(read, -10 * read.sum(1))
    return classifier(RecurrentWeights(embedding, (layer,), (head,)))


def tiny_transformer(kind="BertForMaskedLM", positions=24):
    """A random model, with a tokenizer that cuts w12 into w1 and ##2."""
    import tokenizers
    import transformers

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *WORDS[:10], *(f"##{n}" for n in range(10))]
    vocabulary = {piece: row for row, piece in enumerate(pieces)}
    backend = tokenizers.Tokenizer(tokenizers.models.WordPiece(vocabulary, unk_token="[UNK]"))
    backend.normalizer = tokenizers.normalizers.BertNormalizer()
    backend.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, unk_token="[UNK]", pad_token="[PAD]", padding_side="left"
    )
    network = getattr(transformers, kind)
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = network.config_class(
        vocab_size=len(pieces), max_position_embeddings=positions, intermediate_size=16, **sizes
    )
    config.pad_token_id = None if kind.startswith("GPT2") else 0
    config.initializer_range = 0.3
    torch.manual_seed(0)
    return network(config).eval(), tokenizer
