"""What a report on a tagger or a next-event model says of the positions that were judged."""

from collections.abc import Sequence

from seqaudit.commands.common.search_results import Positions
from seqaudit.core.words import Label
from seqaudit.instruments.extraction.faults.report import Fault
from seqaudit.reporting import phrases


def judged_sentences(positions: Positions) -> str:
    """With a space before it."""
    text = " The answer at every position of each word was judged."
    if positions.predicts_next:
        text = " The symbol that it expects next was judged at every position of each word."
    if positions.longest:
        longest = phrases.count(positions.longest, "symbol")
        text += f" The model answers at most {longest}, so no longer word was tried."
    if (examples := positions.examples) and examples.positions:
        text += (
            f" Of {phrases.count(examples.positions, 'position')} in the examples, the two "
            f"differ at {examples.wrong:,}."
        )
    return text


def place_of(fault: Fault) -> str:
    """Such as ", at symbol 2 (to)". Empty for a word that has one answer."""
    if (at := fault.position) is None:
        return ""
    return f", at symbol {at + 1:,} ({phrases.symbol(fault.word[at])})"


def with_tag_names(
    faults: Sequence[Fault], names: Sequence[str] | None, of_whole_words: bool = False
) -> Sequence[Fault]:
    """A tagger with two tags is run as an acceptor, but its faults read best in its own names.

    With `of_whole_words`, so do those of any classifier.
    """
    if not names:
        return faults

    def named(answer: Label) -> Label:
        return names[answer] if isinstance(answer, bool) else answer

    def renamed(fault: Fault) -> Fault:
        answers = {"model": named(fault.model), "expected": named(fault.expected)}
        return fault.model_copy(update=answers | {"kind": "wrong class"})

    return [renamed(x) if of_whole_words or x.position is not None else x for x in faults]
