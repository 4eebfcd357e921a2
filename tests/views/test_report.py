import io

import numpy as np
from machines import network, regex
from rich.console import Console

import seqaudit
from seqaudit.automata.automaton import Automaton
from seqaudit.core.alphabet import Alphabet
from seqaudit.models.recurrent.compile.machines import compile_machine
from seqaudit.reporting import phrases
from seqaudit.reporting.document import plain_text
from seqaudit.reporting.terminal import print_document


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def test_the_extract_report_shows_rule_exception_states_and_hypotheses(tmp_path, open_report):
    model = network("[a-f]+0|0{30}", "abcdef0")
    result = seqaudit.extract(model, examples=["ab0", "0", "fe", "c0"], budget=120)
    page = open_report(result.save(tmp_path))
    assert page.locator("main > :nth-child(2)").inner_text() == result.conclusion
    drawing = section(page, "The rule").locator("svg")
    assert sorted(t.strip() for t in drawing.locator(".edge text").all_text_contents()) == [
        "0",
        "[a-f]",
        "[a-f]",
    ]
    assert drawing.locator(".node text").count() == 3  # of four: the sink is left out
    assert "0^n from n = 30" in section(page, "Exceptions").inner_text()
    assert section(page, "Exceptions").locator("details svg").first.is_visible()
    assert section(page, "Hidden states").locator("svg").bounding_box()["height"] > 200

    steps = section(page, "Hypotheses")
    assert steps.locator(".panel:visible").inner_text().startswith("1 of")
    steps.get_by_role("button", name="Next").click()
    assert steps.locator(".panel:visible").inner_text().startswith("2 of")

    page.set_viewport_size({"width": 380, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


HOSTILE = [
    "<script>alert(1)</script>",
    "</svg><img/src=x>",
    "$\\frac$",
    "[red]",
    "\x1b[2J",
    "&lt;\\N",
]


def test_users_symbols_stay_text(tmp_path, open_report):
    chain = regex("abcdef", "abcdef")
    target = Automaton(Alphabet.of(HOSTILE), chain.transitions, chain.outputs)
    nothing = Automaton(target.alphabet, target.transitions, np.zeros_like(target.outputs))
    result = seqaudit.check(compile_machine(nothing, "gru"), target, max_faults=1, budget=120)
    page = open_report(result.save(tmp_path))
    shown = [phrases.symbol(symbol) for symbol in HOSTILE]
    assert " ".join(shown) in page.locator("#conclusion").inner_text()
    edges = section(page, "The specification").locator(".edge text").all_text_contents()
    assert sorted(text.strip() for text in edges) == sorted(shown)
    assert set(shown) <= set(section(page, "Faults").locator("svg text").all_text_contents())
    assert page.locator("img").count() == 0

    console = Console(file=io.StringIO(), width=200)
    print_document(result.document(), console)
    assert " ".join(shown) in console.file.getvalue()
    assert "\x1b" not in console.file.getvalue()


def test_long_words_are_folded_and_shares_are_not_rounded_up():
    assert plain_text(phrases.word("0" + "1" * 95 + "01" * 9, "")) == "0 1^95 (01)^9 (114 symbols)"
    assert (phrases.percent(0.99999), phrases.percent(1)) == ("99.99%", "100%")
