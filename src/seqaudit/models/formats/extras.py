"""Libraries that only some forms of model need."""

from seqaudit.core.extras import import_extra

__all__ = ["import_extra"]
