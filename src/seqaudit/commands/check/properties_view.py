from seqaudit.commands.base.provenance_view import provenance_sections, title_of
from seqaudit.commands.check.result import PropertiesResult
from seqaudit.commands.common.properties_view import properties_conclusion, properties_sections
from seqaudit.core.options import flag
from seqaudit.reporting import phrases
from seqaudit.reporting.document import Document


def properties_document(result: PropertiesResult) -> Document:
    conclusion, tone = properties_conclusion(result.properties)
    sections = properties_sections(result.properties) + provenance_sections(result)
    return Document(title_of(result), " ".join([conclusion, *_limits(result)]), tone, sections)


def _limits(result: PropertiesResult) -> list[str]:
    sentences, options, rows = [], result.run.options, result.rows
    if limits := [flag(x) for x in ("max_length", "within") if options.get(x) is not None]:
        sentences.append(f"Only inputs inside {' and '.join(limits)} were judged.")
    reasons = {
        "outside the limits on inputs": rows.outside_domain,
        "that the model cannot read": rows.unreadable,
        "marked for training": rows.training,
    }
    if left_out := [f"{phrases.count(n, 'row')} {why}" for why, n in reasons.items() if n]:
        sentences.append(f"Left out of the data: {'; '.join(left_out)}.")
    return sentences
