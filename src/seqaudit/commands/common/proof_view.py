"""What a proof says and rests on, and how far an attempt at one got."""

from seqaudit.automata.notation import symbol_set_label
from seqaudit.commands.common.proof_result import ProofResult
from seqaudit.commands.common.search_results import SearchFigures
from seqaudit.instruments.proof.outcome import ProofFacts
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Block, Bullets, Inline, Section, Span, Table, Text
from seqaudit.reporting.drawing import automaton_block


def authority_of(result: ProofResult) -> str:
    return "the specification" if result.automaton is None else "its extracted rule"


def claim(proof: ProofFacts, authority: str) -> str:
    """Such as "agrees with the specification on words of every length"."""
    longest = proof.max_length
    words = "words of every length" if longest is None else f"all words of up to {longest} symbols"
    limits = " that --within accepts" if proof.within else ""
    if proof.threshold != 0.5:
        limits += f", at a threshold of {proof.threshold:g}"
    ending = "" if proof.covers_rounding else " Each was run; float32 rounding is not covered."
    return f"agrees with {authority} on {words}{limits}.{ending}"


def proof_section(proof: ProofFacts | None) -> Section:
    if proof is None:
        return Section("The proof", [])
    lead = "" if proof.margin is None else f" by a logit of at least {proof.margin:.3g}"
    if not proof.covers_rounding:
        text = (
            f"Every word of the domain was run in float64, and the right answer led{lead}. No "
            "boxes were found that would also bound the effect of float32 rounding."
        )
        return Section("The proof", [Text(text)])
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
    ]
    return Section("The proof", [Text(argument), Bullets(assumed)])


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
                Span(symbol_set_label(step.symbols, alphabet)),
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
