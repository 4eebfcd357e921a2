"""Moved to `columns`."""

from seqaudit.data.columns import Wanted as Wanted
