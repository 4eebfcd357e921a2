"""What `pairs` and `context` share: a language model's record, and the journal of a long run."""

from seqaudit.commands.common.dict_result import Fields
from seqaudit.commands.common.load import Names
from seqaudit.commands.probe.run import cache_folder
from seqaudit.core.files import PathLike
from seqaudit.models.capabilities.journal import Journal
from seqaudit.models.capabilities.scorer import Scorer


def journal_in(cache: PathLike | bool) -> Journal:
    return Journal(None if cache is False else cache_folder(cache))


def about_scorer(scorer: Scorer) -> Fields:
    return {**scorer.description.to_fields(), "sha256": scorer.description.sha256}


def names_of(given: Names | None) -> list[str]:
    """From a list, or from text with commas."""
    texts = [given] if isinstance(given, str) else map(str, given or ())
    return [name.strip() for text in texts for name in text.split(",") if name.strip()]
