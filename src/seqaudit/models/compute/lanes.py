"""The CPU's vector registers as values of Numba, which has none of its own.

`Lanes` holds many floats, and takes `+ - * /` with other lanes or with a number. LLVM turns them
into whatever the CPU has: AVX-512, AVX2 or NEON. Pointers are not checked against any bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def _has_wide_registers() -> bool:
    features = config.CPU_FEATURES
    return "+avx512f" in (
        binding.get_host_cpu_features().flatten() if features is None else features
    )


LANES = 16 if _has_wide_registers() else 8
STRIP = 2 * LANES
"""The columns of a matrix that one pass of the product works on."""

_POINTER = types.CPointer(types.float32)
_INT32 = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        self.vector = ir.VectorType(ir.FloatType(), count)
        super().__init__(f"Lanes({count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


@intrinsic
def row_of(_: Any, matrix: Any, row: Any) -> Any:
    """A pointer to the first number of a row."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(matrix)(context, builder, arguments[0])
        width = builder.extract_value(array.shape, 1)
        return builder.gep(array.data, [builder.mul(arguments[1], width)])

    return _POINTER(matrix, types.int64), build


@type_callable(operator.add)
def _type_of_moved_pointer(context: Any) -> Any:
    return lambda left, right: (
        left if left == _POINTER and isinstance(right, types.Integer) else None
    )


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _moved_pointer(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(arguments[0], [arguments[1]])


def _loader(kind: Lanes) -> Any:
    @intrinsic
    def load(_: Any, pointer: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            place = builder.bitcast(arguments[0], kind.vector.as_pointer())
            return builder.load(place, align=4)

        return kind(_POINTER), build

    return load


load, load_strip = _loader(Lanes(LANES)), _loader(Lanes(STRIP))


@intrinsic
def store(_: Any, pointer: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = builder.bitcast(arguments[0], lanes.vector.as_pointer())
        builder.store(arguments[1], place, align=4)

    return types.void(_POINTER, lanes), build


@intrinsic
def load_first(_: Any, pointer: Any, count: Any) -> Any:
    """Only the first `count` lanes are read. The others are zero."""
    kind = Lanes(LANES)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        given = [arguments[0], _INT32(4), _first(builder, arguments[1]), kind.vector(None)]
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", kind.vector, given)

    return kind(_POINTER, types.int64), build


@intrinsic
def store_first(_: Any, pointer: Any, lanes: Any, count: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        given = [arguments[1], arguments[0], _INT32(4), _first(builder, arguments[2])]
        _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), given)

    return types.void(_POINTER, lanes, types.int64), build


@intrinsic
def two_to_the(_: Any, biased: Any) -> Any:
    """2 ** (n - 127), where n is the number in the lowest eight bits of each float."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        integers = ir.VectorType(_INT32, biased.count)
        bits = builder.shl(builder.bitcast(arguments[0], integers), integers([23] * biased.count))
        return builder.bitcast(bits, biased.vector)

    return biased(biased), build


def _first(builder: Any, count: Any) -> Any:
    integers = ir.VectorType(_INT32, LANES)
    bound = _spread(builder, builder.trunc(count, _INT32), integers)
    return builder.icmp_signed("<", integers(list(range(LANES))), bound)


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _spread(builder: Any, value: Any, vector: Any) -> Any:
    single = builder.insert_element(vector(None), value, _INT32(0))
    return builder.shuffle_vector(single, single, ir.VectorType(_INT32, vector.count)(None))


def _define(function: Any, emit: Callable[[Any, Any, Any], Any]) -> None:
    """An operation on two values, of which one may be a number that stands for all lanes."""

    @type_callable(function)
    def type_of_result(context: Any) -> Any:
        return lambda left, right: next((x for x in (left, right) if isinstance(x, Lanes)), None)

    @lower_builtin(function, Lanes, Lanes)
    @lower_builtin(function, Lanes, types.Number)
    @lower_builtin(function, types.Number, Lanes)
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, both = signature.return_type, []
        for value, given in zip(arguments, signature.args, strict=True):
            if given != kind:
                number = context.cast(builder, value, given, types.float32)
                value = _spread(builder, number, kind.vector)
            both.append(value)
        return emit(builder, *both)


def at_least(lanes: Any, bound: Any) -> Any:
    """The greater of the two. NaN in `lanes` stays NaN."""


def at_most(lanes: Any, bound: Any) -> Any:
    """The lesser of the two. NaN in `lanes` stays NaN."""


_FUSABLE = ("contract",)  # a product and a sum may become one instruction, and nothing is reordered
_define(operator.add, lambda to, a, b: to.fadd(a, b, flags=_FUSABLE))
_define(operator.sub, lambda to, a, b: to.fsub(a, b, flags=_FUSABLE))
_define(operator.mul, lambda to, a, b: to.fmul(a, b, flags=_FUSABLE))
_define(operator.truediv, lambda to, a, b: to.fdiv(a, b))
_define(at_least, lambda to, a, b: to.select(to.fcmp_ordered("<", a, b), b, a))
_define(at_most, lambda to, a, b: to.select(to.fcmp_ordered(">", a, b), b, a))
