"""What the authors of the published models do to a text, written from each model's notes.

Nothing here uses seqaudit, so these functions can check its reading of the same texts. Each gives
the token ids that the network is fed. The last model needs its class as well.
"""

import json
import os
import re
import string
from functools import cache
from pathlib import Path

import torch
from torch import nn

SHARED = Path(os.environ.get("SEQAUDIT_SHARED", Path(__file__).resolve().parents[2] / "shared"))
PUBLISHED = SHARED / "networks" / "published"


@cache
def rows_of(file):
    return {line: row for row, line in enumerate((PUBLISHED / file).read_text().splitlines())}


def on_the_left(ids, length):
    return [0] * (length - len(ids)) + ids[-length:]


def on_the_right(ids, length, filler=0):
    return ids[:length] + [filler] * (length - len(ids))


def dga(text):
    rows = rows_of("dga-rnn32/charList.txt")
    return on_the_left([rows.get(letter, 0) for letter in text], 32)


def amp(text):
    return on_the_left(["XACDEFGHIKLMNPQRSTVWY".index(letter) for letter in text.upper()], 200)


def dna(text):
    """4 is a vector of zeros. The author pads at random, so a word has its padding written out."""
    assert len(text) == 200
    return ["ATCG".index(letter) if letter in "ATCG" else 4 for letter in text.upper()]


@cache
def intent_index():
    tokenizer = json.loads((PUBLISHED / "intent-lstm/tokenizer.json").read_text())
    return json.loads(tokenizer["config"]["word_index"])


def intent(text):
    words = re.sub("[^a-z0-9 ]", "", text.lower()).split()
    return on_the_right([intent_index().get(word, 1) for word in words], 25)


@cache
def review_index():
    lines = (PUBLISHED / "reviews-tflite/vocab.txt").read_text().split("\n")
    return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines if line}


def reviews(text):
    words = re.split("[ ,.!?\n]", text)
    while words and not words[-1]:
        words.pop()
    return on_the_right([1, *(review_index().get(word, 2) for word in words)], 256)


def surnames(text):
    letters = string.ascii_letters + " .,;'"
    return [letters.find(letter) % len(letters) for letter in text]


def taysir(text):
    return [5, *map(int, text), 6]


def hdfs(text):
    return on_the_right([int(key) - 1 for key in text.split()][-10:], 10, -1)


@cache
def atis_index():
    return torch.load(PUBLISHED / "atis-pos-bilstm/model1.pt", "cpu", weights_only=True)["word2idx"]


def atis(text):
    return [atis_index().get(word, 1) for word in text.lower().split()]


def sentiment(text):
    rows = rows_of("sentiment-transformer/vocab.txt")
    return on_the_right([rows.get(word, 1) for word in text.lower().split()], 15)


def linears(**sizes):
    return nn.ModuleDict({name: nn.Linear(*size) for name, size in sizes.items()})


class Layer(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.self_attn = linears(**{f"W_{part}": (width, width) for part in "qkvo"})
        self.feed_forward = linears(linear1=(width, 4 * width), linear2=(4 * width, width))
        self.norm1, self.norm2 = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, x):
        parts = (self.self_attn[f"W_{part}"](x).unflatten(2, (self.heads, -1)) for part in "qkv")
        mixed = nn.functional.scaled_dot_product_attention(*(p.transpose(1, 2) for p in parts))
        x = self.norm1(x + self.self_attn.W_o(mixed.transpose(1, 2).flatten(2)))
        return self.norm2(x + self.feed_forward.linear2(self.feed_forward.linear1(x).relu()))


class Sentiment(nn.Module):
    def __init__(self, tokens, width, heads, layers, length):
        super().__init__()
        self.embedding = nn.Embedding(tokens, width)
        self.pos_encoder = nn.Module()
        self.pos_encoder.register_buffer("pe", torch.zeros(1, length, width))
        self.encoder = nn.Module()
        self.encoder.layers = nn.Sequential(*(Layer(width, heads) for _ in range(layers)))
        self.classifier_head = nn.Linear(width, 2)

    def forward(self, ids):
        x = self.embedding(ids) + self.pos_encoder.pe[:, : ids.shape[1]]
        return self.classifier_head(self.encoder.layers(x).mean(1))


# Claims about the models for `check` to test. They are simple, and none is true.


def names_a_refund(word):
    return "refund_query" if "refund" in word else "order_status"


def has_no_blame(word):
    return not {"bad", "awful", "terrible", "worst"} & set(word)


def russian(word):
    return "Russian"


def repeats_the_last(word):
    return word[-1] if word else "5"


def nouns(word):
    return "NOUN"


def praises(word):
    return "not" not in word and bool({"good", "great", "love", "amazing"} & set(word))
