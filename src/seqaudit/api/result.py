"""Where the first release's manual placed `Result`."""

from seqaudit.commands.base.result import Result

__all__ = ["Result"]
