"""Parsed sentences for tests: written tersely, or drawn from a small grammar of English."""

from random import Random

from seqaudit.data.conllu import parse_conllu

_PENN = {
    "NN": ("NOUN", "Number=Sing"),
    "NNS": ("NOUN", "Number=Plur"),
    "NNP": ("PROPN", "Number=Sing"),
    "VBZ": ("VERB", "Mood=Ind|Number=Sing|Person=3|Tense=Pres"),
    "VBP": ("VERB", "Mood=Ind|Number=Plur|Person=3|Tense=Pres"),
    "VBD": ("VERB", "Mood=Ind|Tense=Past"),
    "VBN": ("VERB", "VerbForm=Part"),
    "DT": ("DET", "_"),
    "IN": ("ADP", "_"),
    "JJ": ("ADJ", "_"),
    "RB": ("ADV", "_"),
    "CC": ("CCONJ", "_"),
    "WDT": ("PRON", "PronType=Rel"),
    ".": ("PUNCT", "_"),
}
_LEMMAS = {"is": "be", "are": "be", "has": "have"}
NOUNS = ("dog", "cat", "pilot", "farmer", "bird", "judge", "owl", "artist")
VERBS = ("see", "like", "help", "admire")


def conllu(*sentences):
    """Each word is `form/PENN/head/relation`, or `form/lemma/UPOS/features/head/relation`."""
    lines = []
    for sentence in sentences:
        for number, word in enumerate(sentence.split(), 1):
            form, *middle, head, relation = word.split("/")
            if len(middle) == 1:
                tag = middle[0]
                stem = form.removesuffix("s") if tag in ("NNS", "VBZ") else form
                lemma, (upos, features) = _LEMMAS.get(form, stem), _PENN[tag]
                upos = "AUX" if relation.startswith(("aux", "cop")) else upos
            else:
                (lemma, upos, features), tag = middle, "_"
            fields = (number, form, lemma, upos, tag, features, head, relation, "_", "_")
            lines.append("\t".join(map(str, fields)))
        lines.append("")
    return "\n".join(lines) + "\n"


def trees(*sentences):
    return parse_conllu(conllu(*sentences), "test")


def english(count, seed=0):
    """`the N (near the M | that the M V)? V the O`, with the subject and verb agreeing."""
    rng = Random(seed)

    def noun(plural, head, relation):
        return f"{rng.choice(NOUNS)}{'s/NNS' if plural else '/NN'}/{head}/{relation}"

    def verb(plural, head, relation):
        return f"{rng.choice(VERBS)}{'/VBP' if plural else 's/VBZ'}/{head}/{relation}"

    for _ in range(count):
        n, m, o = (rng.random() < 0.5 for _ in range(3))
        between = rng.choice(
            [
                "",
                f"near/IN/5/case the/DT/5/det {noun(m, 2, 'nmod')}",
                f"that/WDT/6/obj the/DT/5/det {noun(m, 6, 'nsubj')} {verb(m, 2, 'acl:relcl')}",
            ]
        )
        root = 3 + len(between.split())
        yield (
            f"the/DT/2/det {noun(n, root, 'nsubj')} {between} {verb(n, 0, 'root')} "
            f"the/DT/{root + 2}/det {noun(o, root, 'obj')}"
        )


def basque(count, seed=0):
    """An ergative and an absolutive in either order, and an auxiliary that agrees with both."""
    rng, names = Random(seed), ("Sing", "Plur")
    for _ in range(count):
        erg, abs_ = rng.randrange(2), rng.randrange(2)
        agent, patient = rng.choice(["gizon", "mutil"]), rng.choice(["liburu", "etxe"])
        nouns = [
            f"{agent}{('ak', 'ek')[erg]}/{agent}/NOUN/Case=Erg|Number={names[erg]}/3/nsubj",
            f"{patient}{('a', 'ak')[abs_]}/{patient}/NOUN/Case=Abs|Number={names[abs_]}/3/obj",
        ]
        rng.shuffle(nouns)
        form = (("du", "ditu"), ("dute", "dituzte"))[erg][abs_]
        features = f"Mood=Ind|Number[abs]={names[abs_]}|Number[erg]={names[erg]}"
        features += "|Person[abs]=3|Person[erg]=3"
        yield f"{' '.join(nouns)} ikusi/ikusi/VERB/_/0/root {form}/edun/AUX/{features}/3/aux"
