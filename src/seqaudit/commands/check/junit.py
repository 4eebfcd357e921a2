"""The verdicts as JUnit XML, which CI systems show as a list of tests."""

from collections import Counter
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from seqaudit.automata.notation import visible
from seqaudit.commands.common.properties_view import fault_sentence, verdict_sentences
from seqaudit.instruments.properties.result_types import PropertyVerdict


def junit_xml(verdicts: Sequence[PropertyVerdict], suite: str, model: str) -> bytes:
    """XML cannot hold control characters even as references, so they are spelt out."""
    kinds = Counter(map(_element_for, verdicts))
    totals = {
        "tests": str(len(verdicts)),
        "failures": str(kinds["failure"]),
        "errors": str(kinds["error"]),
        "time": f"{sum(each.seconds for each in verdicts):.3f}",
    }
    root = Element("testsuites", totals, name="seqaudit check")
    cases = SubElement(
        root, "testsuite", totals, name=visible(suite), skipped=str(kinds["skipped"])
    )
    cases.extend([_test_case(verdict, model) for verdict in verdicts])
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _test_case(verdict: PropertyVerdict, model: str) -> Element:
    names = {"name": visible(verdict.name), "classname": visible(model)}
    case = Element("testcase", names, time=f"{verdict.seconds:.3f}")
    facts = [visible(sentence) for sentence in verdict_sentences(verdict)]
    faults = [visible(fault_sentence(fault)) for fault in verdict.faults]
    details = "\n".join([*facts, *faults])
    kind = _element_for(verdict)
    if kind == "skipped":
        SubElement(case, kind, message="The run was interrupted.")
    elif kind is not None:
        message = faults[0] if kind == "failure" else facts[0]
        SubElement(case, kind, message=message, type=verdict.kind).text = details
    SubElement(case, "system-out").text = details
    return case


def _element_for(verdict: PropertyVerdict) -> str | None:
    if verdict.outcome == "fails":
        return "failure"
    if verdict.outcome == "unknown":
        return "error"
    return "skipped" if verdict.stop_reason == "interrupted" else None
