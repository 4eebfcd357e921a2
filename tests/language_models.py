"""Tiny language models with real kinds of tokenizer, and scores from ordinary forward passes."""

from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from tokenizers.trainers import BpeTrainer
from torch import nn

PAIRS = [
    ("The keys to the cabinet are here.", "The keys to the cabinet is here."),
    ("The key to the cabinets is here.", "The key to the cabinets are here."),
    ("The author laughs.", "The author laugh."),
    ("The authors that the guard likes laugh.", "The authors that the guard likes laughs."),
    ("No author has ever laughed.", "The author has ever laughed."),
    ("Who likes the guard?", "Who the guard likes him here?"),
]
SENTENCES = [sentence for pair in PAIRS for sentence in pair]
WORDS = "the key keys to cabinet is are here author guard that like laugh no has ever who him . ?"

_SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
_SIZES |= {"intermediate_size": 24, "max_position_embeddings": 64, "initializer_range": 0.3}
_GROUPED = {"num_key_value_heads": 1}
SETTINGS = {
    "gpt2": {},
    "llama": _GROUPED,
    "mistral": {**_GROUPED, "sliding_window": 9},
    "gemma2": {**_GROUPED, "head_dim": 8, "sliding_window": 9, "final_logit_softcapping": 2.0},
    "gpt_neox": {},
    "opt": {"word_embed_proj_dim": 16, "ffn_dim": 24, "init_std": 0.3},
    "bloom": {},
    "mamba": {"state_size": 4},
    "bert": {},
    "roberta": {},
    "distilbert": {"hidden_dim": 24},
    "albert": {"embedding_size": 8},  # its layers are one module
}
MASKED = ("bert", "roberta", "distilbert", "albert")


def _learned(pieces, specials, size, **more):
    pieces.train_from_iterator(
        SENTENCES, BpeTrainer(vocab_size=size, special_tokens=specials, show_progress=False, **more)
    )
    return pieces


@cache
def tokenizer_of(style):
    wrap = transformers.PreTrainedTokenizerFast
    if style == "gpt2":  # adds no start token
        pieces = Tokenizer(models.BPE())
        pieces.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        pieces.decoder = decoders.ByteLevel()
        _learned(pieces, ["<|end|>"], 300, initial_alphabet=pre_tokenizers.ByteLevel.alphabet())
        return wrap(tokenizer_object=pieces, bos_token="<|end|>", eos_token="<|end|>")
    if style == "llama":  # adds one
        pieces = Tokenizer(models.BPE(unk_token="<unk>"))
        pieces.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
        pieces.decoder = decoders.Metaspace(prepend_scheme="first")
        _learned(pieces, ["<unk>", "<s>", "</s>"], 70)
        pieces.post_processor = processors.TemplateProcessing("<s> $A", None, [("<s>", 1)])
        return wrap(tokenizer_object=pieces, bos_token="<s>", eos_token="</s>", unk_token="<unk>")
    specials = {
        f"{role}_token": f"[{role.upper()}]" for role in ("unk", "pad", "cls", "sep", "mask")
    }
    tokens = [*specials.values(), *WORDS.split(), "##s", "##ed"]
    pieces = Tokenizer(models.WordPiece({t: k for k, t in enumerate(tokens)}, unk_token="[UNK]"))
    pieces.normalizer, pieces.pre_tokenizer = (
        normalizers.Lowercase(),
        pre_tokenizers.BertPreTokenizer(),
    )
    pieces.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return wrap(tokenizer_object=pieces, **specials)


@cache
def tiny(kind):
    """A network of that architecture with random weights, and its tokenizer."""
    tokenizer = tokenizer_of("bert" if kind in MASKED else "gpt2" if kind == "gpt2" else "llama")
    ids = {"bos_token_id": tokenizer.bos_token_id, "eos_token_id": tokenizer.eos_token_id}
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), **_SIZES, **ids, **SETTINGS[kind]
    )
    torch.manual_seed(0)
    maker = (
        transformers.AutoModelForMaskedLM if kind in MASKED else transformers.AutoModelForCausalLM
    )
    return maker.from_config(config).eval(), tokenizer


@torch.no_grad()
def log_probabilities(model, ids):
    return model[0](torch.tensor([ids])).logits[0].log_softmax(1)


def with_start(model, text):
    return [model[1].bos_token_id, *model[1].encode(text, add_special_tokens=False)]


def causal_score(model, text):
    ids = with_start(model, text)
    return log_probabilities(model, ids)[range(len(ids) - 1), ids[1:]].sum().item()


class WordLstm(nn.Module):
    tokens = ("<unk>", "<s>", "</s>", *WORDS.split(), "cabinets", "laughs")

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding, self.rnn = nn.Embedding(len(self.tokens), 6), nn.LSTM(6, 8, 2)
        self.fc = nn.Linear(8, len(self.tokens))

    @torch.no_grad()
    def surprisals(self, words):
        ids = [self.tokens.index(word) if word in self.tokens else 0 for word in ("<s>", *words)]
        logits = self.fc(self.rnn(self.embedding(torch.tensor(ids[:-1])))[0])
        logits[:, 1] = -torch.inf  # the start token is never drawn
        return -logits.log_softmax(1)[range(len(words)), ids[1:]]
