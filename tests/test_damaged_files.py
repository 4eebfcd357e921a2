"""Every parser on mutations of a sound file: it gives a result or an `InputError`, nothing else."""

import json
import random
import re
from contextlib import suppress
from pathlib import Path
from shutil import copytree

import pytest
from machines import network, regex, to_att

import seqaudit
from seqaudit import InputError
from seqaudit.automata.formats.counter_json import counter_to_json
from seqaudit.automata.formats.dot import to_dot
from seqaudit.automata.formats.json_table import to_json
from seqaudit.automata.formats.probabilistic import read_probabilistic
from seqaudit.automata.formats.rules import read_rule
from seqaudit.automata.from_regex import automaton_from_regex
from seqaudit.automata.languages import builtin_language
from seqaudit.commands.sweep.jobs import rows_of
from seqaudit.commands.sweep.plan import read_plan
from seqaudit.core.alphabet import Alphabet
from seqaudit.core.files import read_text
from seqaudit.data.corpus import read_corpus
from seqaudit.data.examples import open_examples
from seqaudit.data.labelled import Columns, read_labelled
from seqaudit.data.lexicon import read_lexicon
from seqaudit.data.outputs import open_outputs
from seqaudit.data.pairs import read_pairs
from seqaudit.data.task_data import read_task
from seqaudit.data.vocabulary_files import read_vocabulary
from seqaudit.data.word_vectors import read_word_vectors
from seqaudit.instruments.proof.certificate_files import read_certificate
from seqaudit.instruments.syntax.treebank.templates import parse_templates
from seqaudit.models.conventions.card_file import read_card

MUTATIONS = 150
AB = Alphabet.of("ab")
SPLINTERS = [
    *"\"'\t,;|\n {}[]()<>#=-_.:\\/*+?$^0",
    "²",
    "\u2028",
    "\ufeff",
    "\x1b",
    "İ",
    "😀",
    "\n\n",
]
SPLINTERS += ["-1", "1e999", "NaN", "null", "true", "[]", "{}", '""', "1.5", "9" * 20, "9" * 5000]
SPLINTERS += ['"\\ud800"', "[[0]]", "->", "{99999}"]

TREE = """# text = The dogs don't bark
1\tThe\tthe\tDET\tDT\t_\t2\tdet\t_\t_
2\tdogs\tdog\tNOUN\tNNS\tNumber=Plur\t5\tnsubj\t_\t_
3-4\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
3\tdo\tdo\tAUX\tVBP\tNumber=Plur|Person=3\t5\taux\t_\t_
4\tn't\tnot\tPART\tRB\t_\t5\tadvmod\t_\t_
5\tbark\tbark\tVERB\tVB\tVerbForm=Inf\t0\troot\t_\tSpaceAfter=No

"""
BLIMP = {"sentence_good": "Dogs bark.", "sentence_bad": "Dogs barks.", "UID": "a", "pairID": 0}
BLIMP |= {"one_prefix_prefix": "Dogs", "one_prefix_word_good": "bark", "one_prefix_method": True}
BLIMP |= {"one_prefix_word_bad": "barks", "simple_LM_method": True}
LANGUAGE_MODEL = {"kind": "probabilistic", "alphabet": ["a"], "start": 0, "transitions": [[0]]}
LANGUAGE_MODEL |= {"probabilities": [[0.5]], "ending": [0.5]}
SWEEP = 'exclude = [{n = 1}]\ngrid.n = [1, 2]\n[[step]]\ncommand = "compile"\nspec = "tomita$n"\n'
LABELLED = 'text,label\n"a, b",yes\nb a,no\n'
RECORDS = '{"text": "a b", "label": 1}\n{"text": "b", "label": 0}\n'
STORED = Path(__file__).parent / "stored" / "format-1"
PROPERTY_PROOFS = STORED.parent / "added" / "property-proofs"
TEMPLATES = """format 1
noun = dog/dogs, cat/cats,
  boy/boys
verb = is/are
across (kind=a): the {noun 1} near the {noun pl} {verb 1*}
any: [no|the] {noun sg} ever ran
"""
LEXICON = "relation\tpos\twords\tnever\nsynonyms\tnoun\tcouch, sofa\tcouches\ncolour\t\tred, blue\n"
LINZEN = """orig_sentence,verb,verb_pos,subj_pos,verb_index,n_diff_intervening,distance
the dog is here,is,VBZ,NN,3,0,1
"""
GULORDAVA = """pattern,constr_id,form,class,type,n_attr,len_prefix,sent
N_V,0,bark,correct,original,0,2,the dogs bark . <eos>
N_V,0,barks,wrong,original,0,2,the dogs bark . <eos>
"""
MEALY = 'digraph { "" -> a; a -> a [label="x/1, y/0"]; a -> b [label=<z | w<br />1>, dir=both] }'
QUESTIONS = '{"question": "a b", "choices": ["c", "d"], "answer": 1}\n'


def suite(path):
    for template in parse_templates(read_text(path), path):
        list(template.rows(3, random.Random(0)))


def aligned(path):
    path.with_suffix(".text").write_text("the dog is here <eos>\n")
    read_pairs(path)


def certificate(path):
    if not (folder := path.parent / "proof").exists():
        copytree(PROPERTY_PROOFS if path.stem == "claims" else STORED / "prove", folder)
    (folder / "certificate.json").write_bytes(path.read_bytes())
    read_certificate(folder)


def machine(path):
    found = read_rule(path).rule
    found.output(found.step(found.initial(), [0]))


FILES = {
    "dfa.json": (to_json(regex("(10)*")), machine),
    "dfa.dot": (to_dot(regex("(10)*")), machine),
    "dfa.att": (to_att(regex("(10)*")), machine),
    "counter.json": (counter_to_json(builtin_language("anbn")), machine),
    "lm.json": (json.dumps(LANGUAGE_MODEL), read_probabilistic),
    "weighted.json": ((STORED.parent / "added/weighted/weighted.json").read_text(), seqaudit.load),
    "regex.txt": (r"(?:a|[^a]{1,3})+\w?(b*)$", lambda p: automaton_from_regex(read_text(p), AB)),
    "examples.tsv": ("word\tlabel\nab\t1\n\t0\nb\t0\n", lambda p: open_examples(p, AB)),
    "logits.csv": ("word,l0,l1\nab,0.5,-1\nb,2,1\n", lambda p: open_outputs(p, AB)),
    "vocab.txt": ("<pad>\na\nb\n", read_vocabulary),
    "vocab.json": ('{"<pad>": 0, "a": 1, "b": 2}', read_vocabulary),
    "card.json": (network("1*").card.to_json(), read_card),
    "labelled.csv": (LABELLED, lambda p: read_labelled([p], Columns(), True)),
    "labelled.jsonl": (RECORDS, lambda p: read_labelled([p], Columns(), True)),
    "trees.conllu": (TREE * 2, read_corpus),
    "senteval.txt": ("tr\t1\tA dog .\nva\t0\tA cat .\nte\t1\tIt is .\n", read_corpus),
    "corpus.jsonl": (RECORDS, read_corpus),
    "corpus.csv": (LABELLED, read_corpus),
    "words.vec": ("2 3\ndog 0.1 0.2 0.3\ncat 1 2 3\n", read_word_vectors),
    "pairs.tsv": ("good\tbad\tattractors\nDogs bark\tDogs barks\t0\n", read_pairs),
    "blimp.jsonl": (json.dumps(BLIMP) + "\n", read_pairs),
    "task.csv": (LABELLED, read_task),
    "task.jsonl": (RECORDS, read_task),
    "questions.jsonl": (QUESTIONS * 2, read_task),
    "headerless.tsv": ("a b\tyes\nb a\tno\nb b\tno\n", read_task),
    "columns.json": ('{"text": {"0": "a", "1": "b"}, "label": {"0": 1, "1": 0}}', read_corpus),
    "abbadingo.txt": ("3 2\n1 2 0 1\n0 0\n1 1 1\n", read_task),
    "taysir.words": ("2 4\n4 2 0 1 3\n2 2 3\n", read_corpus),
    "genes.fasta": (">one\nACG\nTT\n>two\nGG\n", read_corpus),
    "fasttext.txt": ("__label__a x y\n__label__b z\n__label__b y\n", read_task),
    "suite.jsonl": ((STORED / "stress" / "suite.jsonl").read_text().split("\n")[0], read_task),
    "trees.conllup": ("# global.columns = ID FORM HEAD\n1\ta\t0\n2\tb\t1\n", read_corpus),
    "templates.txt": (TEMPLATES, suite),
    "lexicon.tsv": (LEXICON, read_lexicon),
    "linzen.csv": (LINZEN, read_pairs),
    "linzen.gold": ("2\tis\tare\t0\n", aligned),
    "gulordava.csv": (GULORDAVA, read_pairs),
    "clams.txt": ("True\tit is\nFalse\tit are\n", read_pairs),
    "goldberg.txt": ("True\t0\tis\t1\tare\t0\tb'it ***mask*** here'\n", read_pairs),
    "unnamed.csv": ("Wrong one,Right one\nit are,it is\nwe is,we are\n", read_pairs),
    "mealy.dot": (MEALY, machine),
    "certificate.json": ((STORED / "prove" / "certificate.json").read_text(), certificate),
    "claims.json": ((PROPERTY_PROOFS / "certificate.json").read_text(), certificate),
    "sweep.toml": (SWEEP, lambda p: rows_of(read_plan(p), p)),
}


def mutated(text, rng):
    pieces = re.findall(r'"[^"\n]{0,20}"|\w+|\W', text)
    for _ in range(rng.randint(1, 3)):
        at, reach = rng.randrange(len(pieces) + 1), rng.choice([0, 1, 1, 1, 3, 30])
        choices = [], [rng.choice(SPLINTERS)], [rng.choice(SPLINTERS)], pieces[at : at + reach] * 2
        pieces[at : at + reach] = rng.choice([*choices, rng.sample(pieces, min(1, len(pieces)))])
    return "".join(pieces)


@pytest.mark.parametrize("name", FILES)
def test_a_damaged_file_is_read_or_refused(name, tmp_path):
    (sound, read), path, rng = FILES[name], tmp_path / name, random.Random(0)
    path.write_text(sound)
    read(path)
    for _ in range(MUTATIONS):
        path.write_text(text := mutated(sound, rng))
        print(repr(text))  # the last one shown is the one that failed
        with suppress(InputError):
            read(path)
