"""Applying a user's regex, which may backtrack for ever, within a time limit.

`re` cannot be stopped from within, so it runs in a process of its own. The `regex` package has a
timeout, but reads some patterns differently.
"""

import json
import subprocess
import sys
from collections.abc import Sequence

_LONGEST_WAIT = 3600  # seconds
_PROGRAM = """
import json, re, sys
pattern, replacement, texts = json.load(sys.stdin)
substitute = re.compile(pattern).sub
print(json.dumps([substitute(replacement, text, 1) for text in texts]))
"""


def replaced(edit: Sequence[str], texts: Sequence[str], seconds: float) -> list[str]:
    """Each text with the first match of `edit[0]` replaced by `edit[1]`, or a TimeoutError."""
    try:
        done = subprocess.run(
            [sys.executable, "-I", "-S", "-c", _PROGRAM],
            input=json.dumps([*edit, list(texts)]).encode(),
            capture_output=True,
            timeout=min(max(seconds, 0), _LONGEST_WAIT),
            check=True,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError from None
    return list(json.loads(done.stdout))
