import pytest
from trees import basque, conllu, english, trees

import seqaudit
from seqaudit.data.conllu import parse_conllu
from seqaudit.data.pairs import read_pairs
from seqaudit.instruments.syntax.treebank.items import agreement_items
from seqaudit.instruments.syntax.treebank.nonce import nonce_items
from seqaudit.instruments.syntax.treebank.reading import read_trees

KEYS = (
    "the/DT/2/det keys/NNS/7/nsubj to/IN/5/case the/DT/5/det door/NN/2/nmod are/VBP/7/cop "
    "old/JJ/0/root"
)


def rows(*sentences, **options):
    return [item.row() for item in agreement_items(trees(*sentences), **options).items]


def test_a_copula_is_the_verb_and_a_noun_of_the_other_number_attracts():
    (row,) = rows(KEYS)
    assert row == {
        "good": "the keys to the door are old",
        "bad": "the keys to the door is old",
        "prefix": "the keys to the door",
        "good_form": "are",
        "bad_form": "is",
        "condition": "subject and copula",
        "subject_number": "plural",
        "attractors": 1,
        "intervening": 1,
        "last_intervening": "attracts",
        "distance": 4,
        "relative_clause": "",
        "subject": "keys",
        "sentence_id": "",
    }


@pytest.mark.parametrize("labels", [("nsubj:pass", "aux:pass"), ("nsubjpass", "auxpass")])
def test_an_auxiliary_is_the_verb_under_either_version_of_the_labels(labels):
    (row,) = rows("dogs/NNS/3/{} are/VBP/3/{} fed/VBN/0/root".format(*labels))
    assert (row["bad"], row["condition"]) == ("dogs is fed", "subject and auxiliary")


def clauses(singular, plural):
    """A noun and a verb with these features, in each number."""
    return (
        f"sus/sus/NOUN/Gender=Masc|Number=Sing/2/nsubj ba/ba/VERB/Number=Sing|{singular}/0/root",
        f"susim/sus/NOUN/Gender=Masc|Number=Plur/2/nsubj bau/ba/VERB/Number=Plur|{plural}/0/root",
    )


@pytest.mark.parametrize(
    "features",
    ["Person=3|Tense=Past", "Tense=Past", "Aspect=Perf|Person=3", "Person=1,2,3|VerbForm=Part"],
)
def test_a_verb_with_only_a_tense_or_a_person_is_finite(features):
    found = rows(*clauses(features, features))
    assert [row["bad"] for row in found] == ["sus bau", "susim ba"]


def test_a_form_of_both_genders_is_paired_with_that_of_its_subjects():
    feminine = "baa/ba/VERB/Gender=Fem|Number=Sing|Tense=Past/0/root"
    sentences = clauses("Gender=Masc|Tense=Past", "Gender=Fem,Masc|Tense=Past")
    assert [row["bad"] for row in rows(feminine, *sentences)] == ["sus bau", "susim ba"]


@pytest.mark.parametrize(
    "features", ["Tense=Past|VerbForm=Part", "Person=3|VerbForm=Inf", "Case=Nom|Tense=Past"]
)
def test_a_treebank_with_no_finite_verb_is_told_so(features, tmp_path):
    (file := tmp_path / "own.conllu").write_text(conllu(*clauses(features, features)))
    with pytest.raises(seqaudit.InputError, match="No verb is marked as finite"):
        seqaudit.treebank(data=file)


def test_a_relative_clause_is_overt_or_reduced_and_has_its_own_item():
    overt = "dog/NN/5/nsubj that/WDT/4/obj cats/NNS/4/nsubj like/VBP/1/acl:relcl barks/VBZ/0/root"
    reduced = "dog/NN/4/nsubj cats/NNS/3/nsubj like/VBP/1/acl:relcl barks/VBZ/0/root"
    found = [(row["bad_form"], row["relative_clause"]) for row in rows(overt, reduced)]
    assert found == [("bark", "overt"), ("likes", "none"), ("bark", "reduced"), ("likes", "none")]
    assert len(rows(overt, reduced, linzen=True)) == 2


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("dog/NN/4/nsubj and/CC/3/cc cat/NN/1/conj bark/VBP/0/root", "coordinated"),
        ("barks/VBZ/0/root dog/NN/1/nsubj", "follows"),
        ("dogs/NNS/2/nsubj barks/VBZ/0/root", "disagree"),
        ("species/NNS/2/nsubj help/VBP/0/root", "could be grammatical"),
        ("staff/NN/2/nsubj helps/VBZ/0/root", "could be grammatical"),
        ("number/NN/4/nsubj of/IN/3/case dogs/NNS/1/nmod barks/VBZ/0/root", "could be grammatical"),
    ],
)
def test_a_doubtful_pair_is_left_out_with_its_reason(sentence, reason):
    made = agreement_items(trees(sentence))
    assert not made.items and [reason in why for why in made.skipped] == [True]


def test_two_spellings_of_an_english_past_are_no_pair():
    text = conllu("dog/NN/2/nsubj bore/VBD/0/root", "dogs/NNS/2/nsubj beared/VBD/0/root")
    for form, number in (("bore", "Sing"), ("beared", "Plur")):
        text = text.replace(f"{form}\tVERB\tVBD\t", f"bear\tVERB\tVBD\tNumber={number}|")
    made = agreement_items(parse_conllu(text, "test"))
    assert made.skipped == {"no other form of the verb is known": 2}


def test_attractors_are_counted_as_the_words_show_them():
    found = rows(*english(200))
    for row in found:
        words = row["prefix"].split()
        between = words[len(words) - row["distance"] + 1 :]
        nouns = between[2:3]  # "near the M", "that the M V"
        plural = row["subject"].endswith("s")
        assert row["attractors"] == sum(noun.endswith("s") != plural for noun in nouns)
    assert {row["attractors"] for row in found} == {0, 1}


def test_french_forms_come_from_the_treebank_and_keep_elision():
    def sentence(noun, verb, number, negated=""):
        features = f"Mood=Ind|Number={number}|Person=3|Tense=Pres"
        root = 3 if negated else 2
        negation = f"{negated}/ne/ADV/_/3/advmod" if negated else ""
        return (
            f"{noun}/chat/NOUN/Number={number}/{root}/nsubj {negation} "
            f"{verb}/être/VERB/{features}/0/root"
        )

    given = sentence("chat", "est", "Sing"), sentence("chats", "sont", "Plur")
    made = agreement_items(trees(*given, sentence("chat", "est", "Sing", "n'")))
    assert [item.row()["bad"] for item in made.items] == ["chat sont", "chats est"]
    assert made.skipped == {"the other form would change a neighbouring word": 1}


def test_a_basque_auxiliary_changes_for_one_argument_at_a_time():
    flips = {(r["condition"].split()[0], r["good_form"], r["bad_form"]) for r in rows(*basque(80))}
    ergative, absolutive = (
        [("du", "dute"), ("ditu", "dituzte")],
        [("du", "ditu"), ("dute", "dituzte")],
    )
    assert flips == {
        (case, *pair[::way])
        for case, pairs in (("ergative", ergative), ("absolutive", absolutive))
        for pair in pairs
        for way in (1, -1)
    }


def test_nonce_copies_keep_the_grammar_and_change_the_words():
    given = trees(*english(300))
    items = nonce_items(given, copies=3, seed=1).items
    assert items == nonce_items(given, copies=3, seed=1).items != nonce_items(given, copies=3).items
    changed = 0
    for at in range(0, len(items), 4):
        original, *copies = items[at : at + 4]
        assert original.facts["type"] == "original"
        for copy in copies:
            assert copy.facts == {"type": "nonce", "cluster": original.facts["cluster"]}
            assert [x[2:] for x in copy.tree.words] == [x[2:] for x in original.tree.words]
            row = copy.row()
            short, long = sorted((row["good_form"], row["bad_form"]), key=len)
            assert long == f"{short}s" and (row["good_form"] == short) == (copy.number == "Plur")
            changed += row["good"] != original.row()["good"]
    assert changed > len(items) / 2


def test_nonce_keeps_to_a_vocabulary_and_to_numbers_that_determine_each_other():
    given = trees(*english(300))
    known = {word.form for tree in given for word in tree.words} - {"cat", "helps"}
    items = nonce_items(given, known=known).items
    assert {item.condition for item in items} == {
        "NOUN NOUN VERB, head last",
        "NOUN VERB VERB, head last",
    }
    for item in items:
        assert {
            item.wrong_form,
            *(x.form for x in item.tree.words[item.cue : item.target + 1]),
        } <= known


def test_the_command_writes_pairs_that_pairs_reads(cli, tmp_path, open_report):
    marked = KEYS.replace("door", '"<b>door"')
    (tmp_path / "own.conllu").write_text(conllu(marked))
    run = cli("treebank", "--data", tmp_path / "own.conllu")
    (pair,) = read_pairs(run.folder / "pairs.tsv").pairs
    assert (pair.good, pair.bad_form) == ('the keys to the "<b>door" are old', "is")
    assert (pair.facts["attractors"], pair.facts["sentence_id"]) == ("1", "own.conllu:1")
    assert "<b>door" in open_report(run.folder).inner_text("body")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda row: row.replace("\t", " "), "line 11 is not CoNLL-U"),
        (lambda row: row.rpartition("\t")[0], "line 11 is not CoNLL-U"),
        (lambda row: row.replace("\t5\t", "\tfive\t"), "line 11 needs a form, and a number"),
        (lambda row: row.replace("\t5\t", "\t50\t"), "line 11 refers to word 50"),
        (lambda row: row.replace("\t5\t", "\t3\t"), "line 9: the heads form a cycle"),
        (lambda row: row.replace("\t5\t", "\t_\t"), "line 9: word 3 has no head"),
        (lambda row: row.replace("IN\t_", "IN\tSing"), "line 11: the features are 'Sing'"),
        (lambda row: "", "line 10 refers to word 7"),
    ],
)
def test_a_malformed_row_is_named_by_file_and_line(spoil, message, cli, tmp_path):
    lines = conllu(KEYS, KEYS).split("\n")
    lines[10] = spoil(lines[10])
    (tmp_path / "own.conllu").write_text("\n".join(lines))
    run = cli("treebank", "--data", tmp_path / "own.conllu")
    assert run.status == 2 and f"own.conllu, {message}" in " ".join(run.err.split())


def test_wrong_options_and_barren_data_are_explained(cli, tmp_path):
    (file := tmp_path / "own.conllu").write_text(conllu("barks/VBZ/0/root dog/NN/1/nsubj"))
    assert "follows the verb (1)" in " ".join(cli("treebank", "--data", file).err.split())
    assert "--data" in cli("treebank").err
    with pytest.raises(seqaudit.InputError, match="--order belongs to `treebank variant`"):
        seqaudit.treebank("items", data=file, order="sov")


@pytest.mark.parametrize(
    ("name", "known", "fewest"),
    [
        ("en_ewt-ud-dev.conllu.gz", ("is", "are"), 200),
        ("fr_gsd-ud-dev.conllu.gz", ("a", "ont"), 400),
        ("eu_bdt-ud-dev.conllu.gz", ("zuen", "zituen"), 400),
        ("basque-v1.4/eu-ud-train.conllu.gz", ("zion", "zien"), 1500),
    ],
)
def test_real_treebanks_give_pairs_that_differ_in_one_word(name, known, fewest, shared, tmp_path):
    result = seqaudit.treebank(data=shared / "data/ud" / name)
    pairs = read_pairs(result.save(tmp_path) / "pairs.tsv").pairs
    forms = {(pair.good_form, pair.bad_form) for pair in pairs}
    assert len(pairs) == result.to_dict()["pairs"] >= fewest and known in forms
    assert all(pair.one_word for pair in pairs) and ("baitu", "baditu") not in forms
    texts = {tree.written()[0] for tree in read_trees([shared / "data/ud" / name])}
    assert {pair.good for pair in pairs} <= texts
