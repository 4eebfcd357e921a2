from itertools import permutations

import pytest
from trees import conllu, english, trees

from seqaudit.data.conllu import format_conllu, parse_conllu
from seqaudit.instruments.syntax.treebank.reading import read_trees
from seqaudit.instruments.syntax.treebank.variants import Variant

ORDERS = ["".join(order) for order in permutations("svo")]
CHASE = (
    "today/RB/5/advmod the/DT/3/det dog/NN/5/nsubj has/VBZ/5/aux chased/VBN/0/root "
    "cats/NNS/5/obj in/IN/8/case town/NN/5/obl"
)
GIVE = "dog/NN/2/nsubj gives/VBZ/0/root cats/NNS/2/iobj bones/NNS/2/obj"
BARK = "dogs/NNS/2/nsubj bark/VBP/0/root"


def text(sentence, **options):
    return Variant(**options).of(trees(sentence))[0].written()[0]


def canonical(tree):
    """The tree with no regard to the order of its words."""
    below = tree.dependents()

    def subtree(at):
        word = tree.words[at]
        return (
            *word[:4],
            sorted(word.features.items()),
            word.relation,
            sorted(map(subtree, below[at])),
        )

    return sorted(subtree(at) for at, word in enumerate(tree.words) if word.head == 0)


@pytest.mark.parametrize("order", ORDERS)
def test_subject_verb_and_object_move_whole_and_the_rest_stays(order):
    parts = {"s": "the dog", "v": "has chased", "o": "cats"}
    sentence = CHASE.replace("today/RB/5/advmod", "today/NN/5/obl")
    assert text(sentence, order=order) == f"today {' '.join(map(parts.get, order))} in town"


def test_a_relative_pronoun_and_an_outer_clause_stay_in_front():
    relative = "dog/NN/0/root that/WDT/4/obj cats/NNS/4/nsubj like/VBP/1/acl:relcl"
    assert text(relative, order="vso") == "dog that like cats"
    outer = "point/NN/5/nsubj:outer is/VBZ/5/cop dogs/NNS/5/nsubj are/VBP/5/cop old/JJ/0/root"
    assert text(outer, order="sov") == "point is dogs old are"


@pytest.mark.parametrize(
    ("options", "transitive", "intransitive"),
    [
        ({"agreement": "none"}, "dog give cats bones", "dogs bark"),
        ({"agreement": "subject"}, "dog givekar cats bones", "dogs barkkon"),
        ({"agreement": "polypersonal"}, "dog givekarkerkre cats bones", "dogs barkkon"),
        ({"case": "nominative"}, "dogkar givekarkerkre catkre boneker", "dogkon barkkon"),
        ({"case": "ergative"}, "dogkar givekarkerkre catkre boneker", "dogker barkker"),
        ({"case": "nominative-syncretic"}, "dogkar givekarkarkre catkre bonekar", "dogkon barkkon"),
        ({"case": "ergative-syncretic"}, "dogker givekerkerkre catkre boneker", "dogker barkker"),
        ({"case": "number"}, "dogkin givekerkerkin catker boneker", "dogker barkker"),
    ],
)
def test_suffixes_follow_the_published_table(options, transitive, intransitive):
    options = {"agreement": "polypersonal", **options}
    assert (text(GIVE, **options), text(BARK, **options)) == (transitive, intransitive)


def test_english_order_leaves_plain_english_as_it_is():
    given = trees(*english(50), CHASE, GIVE)
    assert [x.words for x in Variant("svo").of(given)] == [x.words for x in given]


def test_free_order_draws_each_of_the_six_and_follows_its_seed():
    given = trees(*[CHASE] * 60)
    made = Variant("free").of(given, seed=1)
    assert made == Variant("free").of(given, seed=1) != Variant("free").of(given, seed=2)
    assert {x.written()[0] for x in made} == {text(CHASE, order=order) for order in ORDERS}


@pytest.mark.parametrize("order", ["svo", "free"])
@pytest.mark.parametrize(
    "name", ["en_ewt-ud-dev.conllu.gz", "fr_gsd-ud-test.conllu", "basque-v1.4/eu-ud-dev.conllu.gz"]
)
def test_a_written_variant_of_a_real_treebank_keeps_words_and_tree(name, order, shared):
    given = read_trees([shared / "data/ud" / name])
    again = parse_conllu(format_conllu(Variant(order).of(given)), name)
    assert list(map(canonical, again)) == list(map(canonical, given))
    assert any(a.words != b.words for a, b in zip(again, given, strict=True))


def test_the_command_writes_a_file_for_each_part_that_gives_items(cli, tmp_path):
    for part in ("train", "test"):
        (tmp_path / f"{part}.conllu").write_text(conllu(*english(60)))
    run = cli("treebank", "variant", "--data", tmp_path, "--order", "sov", "--case", "ergative")
    assert run.result["files"] == ["test.variant.conllu", "train.variant.conllu"]
    assert run.result["changed"] == 120
    items = cli("treebank", "--data", run.folder / "train.variant.conllu").result
    assert set(items["counts"]["condition"]) == {"subject and verb", "object and verb"}
