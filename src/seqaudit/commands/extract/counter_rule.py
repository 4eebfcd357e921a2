"""The result of `extract` when the rule is a counter machine."""

from seqaudit.automata.formats.counter_json import counter_to_dict, counter_to_json
from seqaudit.commands.common.counter_machine_view import draw_counter_machine, is_drawable
from seqaudit.commands.common.dict_result import Fields, Result
from seqaudit.instruments.extraction.counter_machines.rule import CounterRule


def counter_result(fields: Fields, rule: CounterRule) -> Result:
    """`fields` are those of any extraction."""
    machine = rule.machine

    def files() -> dict[str, str]:
        drawing = {"rule.svg": draw_counter_machine(machine)} if is_drawable(machine) else {}
        return {"rule.json": counter_to_json(machine), **drawing}

    counting = {
        "counters": rule.counters,
        "longest_learned": rule.longest,
        "long_words": rule.long_words,
    }
    own = {"automaton": counter_to_dict(machine), "counting": counting}
    return Result("extract", fields | own, files=files)
