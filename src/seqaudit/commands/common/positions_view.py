"""What a report on a tagger or a next-event model says of the positions that were judged."""

from typing import Any

from seqaudit.reporting import phrases


def judged_sentences(result: dict[str, Any]) -> str:
    """With a space before it. Empty for a model that gives a word one answer."""
    if not (positions := result.get("positions")):
        return ""
    text = " The answer at every position of each word was judged."
    if positions["predicts_next"]:
        text = " The symbol that it expects next was judged at every position of each word."
    if positions["longest"]:
        longest = phrases.count(positions["longest"], "symbol")
        text += f" The model answers at most {longest}, so no longer word was tried."
    if (examples := positions.get("examples")) and examples["positions"]:
        text += (
            f" Of {phrases.count(examples['positions'], 'position')} in the examples, the two "
            f"differ at {examples['wrong']:,}."
        )
    if (fidelity := result.get("fidelity")) and fidelity["words"]:
        text += f" The automaton agrees at {phrases.percent(overall(fidelity))} of all positions."
    if positions["looks_ahead"] and result["command"] == "extract":
        text += (
            " The model may use the symbols after a position, and a left-to-right rule cannot see "
            "what follows."
        )
    return text


def overall(fidelity: dict[str, Any]) -> float:
    """Agreement whatever the class."""
    rows = fidelity["by_label"]
    agreeing = sum(row["words"] * (row["agreement"] or 0) for row in rows)
    return float(round(agreeing) / sum(row["words"] for row in rows))


def place_of(case: dict[str, Any]) -> str:
    """Such as ", at symbol 2 (to)". Empty for a word that has one answer."""
    if (at := case.get("position")) is None:
        return ""
    return f", at symbol {at + 1:,} ({phrases.symbol(case['word'][at])})"


def with_tag_names(cases: list[dict[str, Any]], model: dict[str, Any]) -> list[dict[str, Any]]:
    """A tagger with two tags is run as an acceptor, but its faults read best in its own names."""

    def named(answer: Any) -> Any:
        return model["class_names"][answer] if isinstance(answer, bool) else answer

    def renamed(case: dict[str, Any]) -> dict[str, Any]:
        answers = {side: named(case[side]) for side in ("model", "expected")}
        return case | answers | {"kind": "wrong class"}

    if not model.get("class_names"):
        return cases
    return [renamed(case) if "position" in case else case for case in cases]
