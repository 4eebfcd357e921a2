"""Moved to `sheet`."""

from seqaudit.data.sheet import SUITE_FORMAT as SUITE_FORMAT, Sheet as Sheet
