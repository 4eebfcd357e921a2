"""`--module 'file.py:Class(ARGS)'`: the user's own class, with a file's weights loaded into it."""

import ast
import re
from typing import Any

from torch import nn

from seqaudit.core.errors import InputError
from seqaudit.core.files import existing_file
from seqaudit.models.conventions.card import ModelCard
from seqaudit.models.formats.python_source import import_object
from seqaudit.models.formats.tensors import Tensors, names_in_use


def module_with_weights(
    reference: str, tensors: Tensors, card: ModelCard, source: str
) -> nn.Module:
    match = re.fullmatch(r"(.+?\.py):(\w+)(\(.*\))?", reference.strip(), re.DOTALL)
    if match is None:
        raise InputError(f"--module takes 'file.py:Class(ARGS)', not {reference!r:.80}.")
    try:
        call = ast.parse(f"f{match[3] or '()'}", mode="eval").body
        assert isinstance(call, ast.Call)
        arguments = [ast.literal_eval(each) for each in call.args]
        named = {str(each.arg): ast.literal_eval(each.value) for each in call.keywords}
    except (SyntaxError, ValueError) as error:
        raise InputError("The arguments in --module must be literals, such as 64.") from error
    make: Any = import_object(existing_file(match[1]), match[2])
    try:
        module = make(*arguments, **named)
        used = names_in_use(tensors, card.conventions.ignore)
        module.load_state_dict({name: tensors[name] for name in used})
    except Exception as error:
        raise InputError(f"{reference} does not take the weights of {source}: {error}") from error
    return module
