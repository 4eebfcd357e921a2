"""What a proof says and rests on, and how far an attempt at one got."""

from collections.abc import Sequence

from seqaudit.automata.notation import symbol_set_label
from seqaudit.commands.common.proof_result import ProofResult
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.instruments.proof.outcome import ProofFacts
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Bullets, Inline, Section, Span, Table, Text
from seqaudit.reporting.drawing import automaton_block

_MOST_IN_CONCLUSION = 3


def authority_of(result: ProofResult) -> str:
    return "the specification" if result.automaton is None else "its extracted rule"


def claim(proof: ProofFacts, authority: str) -> str:
    """Such as "agrees with the specification on words of every length.", with all its limits."""
    longest = proof.max_length
    length = "of every length" if longest is None else f"of up to {longest} symbols"
    if named := proof.property:
        said = f"answers {named.label} on all words {length} in {_shown(named.words)}"
    else:
        said = f"agrees with {authority} on {'words' if longest is None else 'all words'} {length}"
    if proof.within:
        said += " that --within accepts" + (f" ({_shown(proof.domain)})" if proof.domain else "")
    if proof.threshold != 0.5:
        said += f", at a threshold of {proof.threshold:g}"
    if proof.framing:
        said += f", when they are {proof.framing}"
    sentences = [f"{said}."]
    if proof.left_out:
        sentences.append(f"Words with {proof.left_out} are not covered.")
    if not proof.covers_rounding:
        sentences.append("Each was run; float32 rounding is not covered.")
    return " ".join(sentences)


def properties_proved(proofs: Sequence[ProofFacts], opening: str) -> list[str]:
    """Sentences for a conclusion: each claim if they are few, and else how many have limits."""
    sentences = [f"{opening} {phrases.count(len(proofs), 'property', 'properties')}."]
    if len(proofs) <= _MOST_IN_CONCLUSION:
        return [*sentences, *(f"The model {claim(each, '')}" for each in proofs)]
    limited = sum(
        x.max_length is not None
        or x.within
        or x.threshold != 0.5
        or bool(x.left_out)
        or not x.covers_rounding
        for x in proofs
    )
    return [*sentences, f"Limits, shown below, apply to {limited:,}."] if limited else sentences


def property_blocks(proof: ProofFacts) -> list[Block]:
    return [Text(f"The model {claim(proof, '')}"), *proof_section(proof).blocks]


def _shown(language: str) -> str:
    """A table is too long for a sentence, and is shown with the proof."""
    return language if language.startswith("regex:") else "the automaton shown below"


def _tables(proof: ProofFacts) -> list[Block]:
    named = {"The words": proof.property and proof.property.words, "The domain": proof.domain}
    tables = {name: text for name, text in named.items() if text and _shown(text) != text}
    return [Text([f"{name}: ", Span(text)]) for name, text in tables.items()]


def proof_section(proof: ProofFacts | None) -> Section:
    if proof is None:
        return Section("The proof", [])
    lead = "" if proof.margin is None else f" by a logit of at least {proof.margin:.3g}"
    if not proof.covers_rounding:
        text = (
            f"Every word of the domain was run in float64, and the right answer led{lead}. No "
            "boxes were found that would also bound the effect of float32 rounding."
        )
        return Section("The proof", [Text(text), *_tables(proof)])
    argument = (
        f"The hidden state never leaves {phrases.count(proof.boxes, 'box', 'boxes')}, which "
        f"stand for {phrases.count(proof.states, 'state')} of an automaton. All "
        f"{proof.steps:,} steps from a box land inside the next, and on every box the right "
        f"answer leads{lead}."
    )
    assumed = [
        "The network runs in float32, rounded to nearest, with its sums in any order. TF32, half "
        "precision and quantised weights are not covered.",
        "Sigmoid and tanh are within 0.00001 of exact, and stay within their ranges.",
        "A word is the symbols that are left after any rules for case, accents and splitting.",
    ]
    return Section("The proof", [Text(argument), *_tables(proof), Bullets(assumed)])


def attempt_summary(result: ProofResult) -> str:
    """Why there is neither a proof nor a fault."""
    if not result.regular:
        return "A proof needs finite automata for --spec and --within, or a small --max-length."
    length = result.proved_length
    return "" if length is None else f"It is proved for words of up to {length} symbols."


def attempt_section(result: ProofResult, separator: str) -> Section:
    attempt, alphabet = result.attempt, result.network.alphabet
    blocks: list[Block] = []
    if attempt and attempt.open_transitions:
        rows: list[list[Inline]] = [
            [
                phrases.word(step.after, separator),
                Span(symbol_set_label(step.symbols, [*dict.fromkeys([*alphabet, *step.symbols])])),
                "stays in its state" if step.state == step.target else "moves on",
            ]
            for step in attempt.open_transitions
        ]
        explanation = (
            f"With up to {phrases.count(attempt.boxes, 'box', 'boxes')}, these steps kept "
            "widening a box until its answer was in doubt. That may be drift in the network or "
            "only slack in the bounds."
        )
        blocks = [
            Text(explanation),
            Table(["In the state after", "Reading", "The automaton"], rows),
        ]
    return Section("Transitions that would not close", blocks)


def spec_section(figures: SearchFigures | None, is_extracted: bool = False) -> Section:
    spec = figures.spec_automaton if figures else None
    title = "The extracted rule" if is_extracted else "The specification"
    return Section(title, [] if spec is None else [automaton_block(spec)], in_terminal=False)
