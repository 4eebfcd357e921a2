"""The command lines with which a user digs deeper into a finding."""

import os
import shlex

from seqaudit.commands.audit.options import EXAMPLES_FILE, PROPERTIES_FILE, Options
from seqaudit.commands.base.result import FOLDER
from seqaudit.commands.common.command_lines import as_flags, source_of
from seqaudit.commands.common.labelled_words import LabelledWords


class NextSteps:
    """Attributes:
    copies_data: Whether the lines name a copy of the rows, since reading the data took options.
    """

    def __init__(self, options: Options, words: LabelledWords) -> None:
        self._model = [source_of(options.model), *as_flags(options.of_model())]
        self._limits = {
            "threshold": options.threshold,
            "max_length": options.max_length,
            "within": options.within,
        }
        self._budget = f"{options.budget:g}"
        has_options = any([options.text_column, options.label_column, options.label_map])
        is_whole = len(words.files) == 1 and not words.unreadable and not words.training_rows
        self.copies_data = has_options or not is_whole
        self._data = f"{FOLDER}/{EXAMPLES_FILE}" if self.copies_data else os.fspath(words.files[0])

    def predict(self, **options: object) -> str:
        return self._line("predict", data=self._data, **options)

    def card(self) -> str:
        return self._line("card")

    def omit(self, text: str) -> str:
        return self._line("omit", text=text)

    def check_properties(self) -> str:
        file = f"{FOLDER}/{PROPERTIES_FILE}"
        return self._line("check", properties=file, data=self._data, **self._limits)

    def check_rule(self) -> str:
        return self._line("check", spec=f"{FOLDER}/rule.json", examples=self._data, **self._limits)

    def extract(self, **options: object) -> str:
        """With the audit's whole budget, of which its own rule had only a part."""
        shared = {"examples": self._data, **self._limits, "budget": self._budget}
        return self._line("extract", **{**shared, **options})

    def _line(self, command: str, **options: object) -> str:
        return shlex.join(["seqaudit", command, *self._model, *as_flags(options)])
