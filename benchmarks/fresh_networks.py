"""Twenty networks, briefly trained on random automata and regexes of 10 to 15 states."""

import json

import numpy as np
import torch
from common import Network
from safetensors.torch import save_file
from torch import nn

from seqaudit.automata.formats.json_table import to_json
from seqaudit.automata.sampling import LanguageSampler, random_automaton, uniform_words
from seqaudit.commands.common.spec import open_spec
from seqaudit.core.alphabet import Alphabet

STEPS, BATCH, LENGTH = 300, 64, 16

# States and symbols.
RANDOM = [(10, "abcde"), (12, "abc"), (13, "ab"), (14, "abcd"), (15, "abcdefgh")]
REGEXES = {
    "clock": (r"([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9])?", "0123456789:"),
    "plate": (r"[a-f]{2}[0-3]{2}-[a-f]{3}(-[0-3]{1,2})?", "abcdef0123-"),
    "cycles": (r"((a|b){3}c)*|(d(ab|ba)*){2}", "abcd"),
    "fourth": (r"[abc]*a[ab][abc]b(cc)?", "abc"),
    "modulo": (r"(b*(ab*){5})*c(b*ab*ab*ab*ab*)*", "abc"),
}
# The cell, its units and the width of the embedding.
SHAPES = [("gru", 50, 8), ("lstm", 64, 4)]


def fresh_networks(folder, names):
    """Only those whose names begin with `names`."""
    for seed, (language, automaton) in enumerate(_languages()):
        assert 10 <= automaton.size <= 15, (language, automaton.size)
        for cell, hidden, embed in SHAPES:
            network = Network(folder / f"{language}-{cell}{hidden}")
            if not network.name.startswith(tuple(names) or ""):
                continue
            if not network.about:
                about = {"cell": cell, "hidden": hidden, "embed": embed, "layers": 1}
                _train(network.folder, automaton, about, seed)
            yield network


def _languages():
    for states, symbols in RANDOM:
        rng = np.random.default_rng(states)
        yield f"random{states}", random_automaton(states, Alphabet.of(symbols), rng)
    for name, (regex, symbols) in REGEXES.items():
        yield name, open_spec(f"regex:{regex}", Alphabet.of(symbols)).minimized()


def _train(folder, automaton, about, seed):
    """On the label of every prefix of uniform words, and of words that are accepted."""
    torch.manual_seed(seed)
    rng, symbols = np.random.default_rng(seed), len(automaton.alphabet)
    kind = {"lstm": nn.LSTM, "gru": nn.GRU}[about["cell"]]
    module = nn.ModuleDict(
        {
            "embedding": nn.Embedding(symbols, about["embed"]),
            "rnn": kind(about["embed"], about["hidden"], batch_first=True),
            "fc": nn.Linear(about["hidden"], 2),
        }
    )
    optimiser = torch.optim.Adam(module.parameters(), 0.01)
    accepted = LanguageSampler(automaton, 1, LENGTH)
    for _ in range(STEPS):
        tails = uniform_words(symbols, np.full(BATCH, LENGTH), rng)
        heads = accepted.draw_near(rng.integers(0, LENGTH + 1, BATCH), rng)
        words = (heads.before(heads.lengths * (np.arange(BATCH) % 4 > 0)) + tails).before(
            tails.lengths
        )
        labels = automaton.output(automaton.trace(words)).reshape(BATCH, -1)
        ids = torch.from_numpy(words.flat().astype(np.int64)).view(BATCH, -1)
        states = nn.functional.pad(module.rnn(module.embedding(ids))[0], (0, 0, 1, 0))
        logits = module.fc(states).transpose(1, 2)
        optimiser.zero_grad()
        nn.functional.cross_entropy(logits, torch.from_numpy(labels)).backward()
        optimiser.step()
    folder.mkdir(parents=True, exist_ok=True)
    save_file(module.state_dict(), folder / "model.safetensors")
    (folder / "target.json").write_text(to_json(automaton))
    about |= {"alphabet": list(automaton.alphabet.symbols)}
    (folder / "about.json").write_text(json.dumps(about))
