"""What a rule must keep of a model, to read texts as the model does and give its labels."""

from dataclasses import asdict, replace

from seqaudit.automata.reading import Reading
from seqaudit.automata.scorecard import Window
from seqaudit.models.blackbox.prefix_tagger import PrefixTagger
from seqaudit.models.capabilities.classifier import Classifier
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.conventions.token_classifier import TokenClassifier
from seqaudit.models.rules.models import RuleModel
from seqaudit.models.rules.surrogates import SurrogateClassifier

_SPLITS = {("ab", "c"): "words", ("a", "b", " ", "c"): "characters"}


def reading_of(reader: Classifier, searched: Classifier) -> Reading:
    """For a rule over the alphabet of `searched`: `reader`, widened to hold the examples."""
    card, token = _card_of(reader), searched.unknown_token
    reading = Reading()
    if isinstance(reader, RuleModel):
        reading = replace(reader.reading, unknown=None, hides_unknown=False, admits_unknown=False)
    elif card is not None and reader.knows_its_text:
        drops = card.conventions.unknown == "drop"
        reading = Reading(**asdict(card.text_rules), drops_unknown=drops)
    elif reader.knows_its_text:
        reading = Reading(split=_SPLITS.get(reader.split("ab c")))
    labels, names = tuple(searched.labels), searched.class_names
    reading = replace(reading, labels=labels, class_names=names, is_turned=searched.is_turned)
    if token in searched.alphabet.positions:
        return replace(reading, unknown=token, hides_unknown=token not in reader.alphabet.positions)
    reads_any_text = not reader.unknown_symbols(("",))  # no alphabet has this symbol
    return replace(reading, admits_unknown=token is not None or reads_any_text)


def window_of(model: Classifier) -> Window | None:
    """What the model reads of a long word, if it is known to cut words at a count of symbols."""
    if isinstance(model, SurrogateClassifier):
        return model.window
    if not isinstance(model, TokenClassifier):
        return None
    framing = model.card.conventions.framing(model.card.vocabulary)
    if framing.room is None:
        return None
    return Window(framing.room, from_end=framing.truncate != "right")


def _card_of(model: Classifier) -> ModelCard | None:
    """That of a model whose symbols are the tokens of its vocabulary."""
    return (
        getattr(model, "card", None) if isinstance(model, TokenClassifier | PrefixTagger) else None
    )
