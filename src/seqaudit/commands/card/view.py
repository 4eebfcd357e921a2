import json
from typing import Any

from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.card.result import CardResult
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Document, Inline, Section, Span, Table, Text, Tone

_SHOWN_TOKENS = 40
_SHOWN_CHARACTERS = 200


def document(result: CardResult) -> Document:
    card = result.card
    conventions: list[list[Inline]] = [
        [Span(name), Span(_shown(entry.value)), entry.basis]
        for name, entry in card.conventions.items()
    ]
    tokens = card.vocabulary
    shown = " ".join("(unnamed)" if token is None else token for token in tokens[:_SHOWN_TOKENS])
    more = f" and {len(tokens) - _SHOWN_TOKENS:,} more" if len(tokens) > _SHOWN_TOKENS else ""
    blocks: list[Block] = [Text(["Tokens, in order: ", Span(shown), more])]
    if conventions:
        blocks.append(Table(("Convention", "Value", "Basis"), conventions, len(conventions)))
    blocks.append(Text(_whereabouts(result)))
    conclusion, tone = _conclusion(result)
    sections = [Section("The card", blocks), *provenance_sections(result)]
    return Document(title_of(result), conclusion, tone, sections)


def _conclusion(result: CardResult) -> tuple[Inline, Tone]:
    way = "stepped state by state" if result.stepped else "asked word by word"
    opening = f"The model ({result.model.summary}) opens, and will be {way}. "
    settlement = result.settlement
    if settlement is None:
        bases = [entry.basis for entry in result.card.conventions.values()]
        if "assumed" not in bases or "verified" in bases:
            return opening, "neutral"
        advice = "Its conventions are unverified: give your own outputs for a few words with "
        return [opening, advice, Span("--logits"), "."], "neutral"
    evidence = f"your {settlement.evidence} on {phrases.count(settlement.words, 'word')}"
    if not settlement.verified:
        return f"{opening}Its conventions are the best fit to {evidence}, not verified.", "neutral"
    if undecided := settlement.undecided:
        left = f"but other values of {', '.join(undecided)} would too"
        return f"{opening}It reproduces {evidence}, {left}.", "neutral"
    return f"{opening}It reproduces {evidence}, and no other reading tried does.", "good"


def _whereabouts(result: CardResult) -> Inline:
    if result.saved:
        return ["Saved as ", Span(result.saved), ". Every command now reads it; edit it freely."]
    way: list[str | Span] = ["Give it to other commands with ", Span("--card")]
    if result.can_be_saved:
        way += [", or run this again with ", Span("--save"), " to put it beside the model"]
    return ["The card is ", Span(result.card_file), ", beside the report. ", *way, "."]


def _shown(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[:_SHOWN_CHARACTERS]} ..."
