"""Moved to `labels`."""

from seqaudit.data.labels import (
    MAX_CLASSES as MAX_CLASSES,
    LabelMap as LabelMap,
    parse_label_map as parse_label_map,
)
