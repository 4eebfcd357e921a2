from seqaudit.commands.reproduce.experiments.sentence_embeddings.details import Details, Probed
from seqaudit.commands.reproduce.support import wikitext
from seqaudit.commands.reproduce.support.notebook import Notebook, Setting
from seqaudit.commands.reproduce.support.probes import probe_top_layer
from seqaudit.core.budget import Budget
from seqaudit.data.corpus import read_corpus
from seqaudit.instruments.probing.catalogue import Catalogue
from seqaudit.instruments.probing.layer_probes import Plan
from seqaudit.instruments.probing.splits import split_text
from seqaudit.models.capabilities.encoder import Pooling
from seqaudit.models.capabilities.model import Description
from seqaudit.models.vectors.trained import KINDS
from seqaudit.training.encoders import Settings, learn
from seqaudit.training.loop import pass_on_interrupt

SOURCE = (
    "Adi, Kermany, Belinkov, Lavi and Goldberg, Fine-grained Analysis of Sentence Embeddings Using "
    "Auxiliary Prediction Tasks, ICLR 2017; figures as shown in Goldberg's BlackboxNLP talks"
)
DATA = (wikitext.TEST,)

_BINS = (5, 9, 13, 17, 21, 26, 30, 34)
_LONGEST = 70
_PUBLISHED_LENGTH = {
    "autoencoder": {100: 50, 300: 80, 500: 82, 750: 79, 1000: 83},
    "cbow": {100: 45, 300: 49, 500: 57, 750: 60, 1000: 60},
}
_PUBLISHED_ORDER = {"autoencoder": 91, "cbow": 70}  # at size 1000


def run(setting: Setting, notebook: Notebook) -> None:
    text = split_text(read_corpus(setting.files["test.txt"]), setting.seed)
    fits = [_BINS[0] <= len(sentence) <= _LONGEST for sentence in text.sentences]
    text = text.keeping(fits, f"sentences outside {_BINS[0]} to {_LONGEST} words")
    catalogue = Catalogue(text, setting.seed, _BINS)
    questions = [catalogue.question(name) for name in ("length", "content", "order")]
    sizes = setting.sized((32, 100), (100, 300, 500, 750, 1000))
    epochs = setting.sized(6, 40)
    notebook.differences += [
        f"The text has {len(text.sentences):,} sentences. Encoders and probes learn from the same "
        f"{(text.split == 0).sum():,}, the encoders for at most {epochs} epochs. The paper's "
        "encoders learn from far more text, and its skip-thought model was trained by others.",
        "The probe's hidden layer is at least 128 wide, with dropout 0.2 and Adam; the paper's is "
        "as wide as its input, with dropout 0.8.",
    ]
    runs: list[Probed] = []
    for size in sizes:
        for kind in KINDS:
            settings = Settings(size, epochs=epochs, seed=setting.seed, device=setting.device)
            learned = learn(kind, text.entries, text.split, settings, Budget())
            pass_on_interrupt(learned.ending)
            encoder = learned.model.encoder(Description(f"{kind} {size}", ""), Pooling())
            plan = Plan("mlp", max(128, size), seed=setting.seed, device=setting.device)
            rows = probe_top_layer(encoder, questions, plan)
            runs.append(Probed(encoder=kind, size=size, test=learned.test, probes=rows))
            notebook.details = Details(runs=runs)
    _compare(runs, notebook)


def _compare(runs: list[Probed], notebook: Notebook) -> None:
    largest = {run.encoder: run.probes for run in runs}
    size = runs[-1].size
    for run in runs:
        if published := _PUBLISHED_LENGTH.get(run.encoder, {}).get(run.size):
            ours = f"{run.probes['length'].score:.0%}"
            notebook.compare(f"Length, {run.encoder} of size {run.size}", f"{published}%", ours)
    majority = largest["cbow"]["length"].baselines["majority"]
    notebook.compare("Length, majority class", "22%", f"{majority:.0%}")
    for kind, published in _PUBLISHED_ORDER.items():
        ours = f"{largest[kind]['order'].score:.0%} at size {size}"
        notebook.compare(f"Order, {kind}", f"{published}% at size 1000", ours)

    def change(kind: str, task: str, control: str) -> str:
        row = largest[kind][task]
        return f"{row.score:.0%} to {row.baselines[control]:.0%}"

    for what, finding, *where in (
        ("CBOW's length, with random words", "barely drops", "cbow", "length", "random_words"),
        ("CBOW's order, from the words alone", "3 points lower", "cbow", "order", "words_alone"),
        ("CBOW's order, in permuted sentences", "chance", "cbow", "order", "permuted"),
        ("Auto-encoder's order, words alone", "much lower", "autoencoder", "order", "words_alone"),
        ("Auto-encoder's order, permuted", "hardly changes", "autoencoder", "order", "permuted"),
        ("Skip-thought's order, permuted", "drops", "skip-thought", "order", "permuted"),
    ):
        notebook.compare(what, finding, change(*where))
    norms = largest["cbow"]["length"].norms
    assert norms  # A probe of length always measures them.
    ours = f"{norms[0].value:.2f} to {norms[-1].value:.2f}"
    notebook.compare("CBOW's norm, from short to long sentences", "falls", ours)
    leaders = []
    for task in ("length", "content", "order"):
        kind = max(largest, key=lambda name: largest[name][task].score)
        leaders.append(f"{kind} on {task} ({largest[kind][task].score:.0%})")
        if task == "content":
            notebook.compare("Best on content", "cbow", kind)
    notebook.conclusion = (
        f"At size {size} the best encoders are {', '.join(leaders)}. Permuting the words takes "
        f"CBOW's accuracy on order from {change('cbow', 'order', 'permuted')}, and the "
        f"auto-encoder's from {change('autoencoder', 'order', 'permuted')}."
    )
