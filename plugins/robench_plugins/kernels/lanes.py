"""Short vectors that stay in the CPU's registers, for compiled kernels.

Numba keeps every array in memory and vectorises only simple loops. ``Lanes`` is LLVM's own vector type, which LLVM maps
to whatever instructions the CPU has. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

intrinsic: Any = extending.intrinsic  # callers omit the first parameter, which its annotations do not say


class Lanes(types.Type):
    def __init__(self, dtype: types.Number, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    start = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [start]), context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: types.Type, lanes: Lanes) -> Any:
    """A number in every lane, or other lanes in this one's type."""
    vector = context.get_value_type(lanes)
    if isinstance(kind, Lanes):
        return value if kind == lanes else builder.uitofp(value, vector)
    first = builder.insert_element(vector(None), context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), lanes.width)(None))


@intrinsic(prefer_literal=True)
def zeros(_: Any, like: Any, width: Any) -> Any:
    """Lanes of zeros with the dtype of the array ``like``."""
    lanes = Lanes(like.dtype, width.literal_value)
    return lanes(like, width), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, start: Any, width: Any) -> Any:
    """``array.flat[start : start + width]`` of a contiguous array."""
    lanes = Lanes(array.dtype, width.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, lanes), align=1)

    return lanes(array, start, width), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=1)

    return types.none(array, start, lanes), emit


@intrinsic
def prefetch(_: Any, array: Any, start: Any) -> Any:
    """Start to bring ``array.flat[start]`` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, Lanes(array.dtype, 1))
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, keep close, data
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [builder.bitcast(address, cgutils.voidptr_t), *flags])

    return types.none(array, start), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of float32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fadd.v{lanes.width}f32"
        return _call(builder, name, ir.FloatType(), [ir.FloatType()(-0.0), *arguments], fastmath=["reassoc"])

    return types.float32(lanes), emit


@intrinsic
def largest(_: Any, lanes: Any) -> Any:
    """The maximum of finite float32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name = f"llvm.vector.reduce.fmax.v{lanes.width}f32"
        return _call(builder, name, ir.FloatType(), arguments, fastmath=["nnan"])

    return types.float32(lanes), emit


def _call(builder: Any, name: str, returns: Any, arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


def _define(instruction: str, *operators: Callable[..., Any]) -> None:
    """Arithmetic lane by lane. Numbers are spread over the lanes, and unsigned lanes beside floats become floats."""

    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        sides = [side for side in (left, right) if isinstance(side, Lanes)]
        lanes = max(sides, key=lambda side: isinstance(side.dtype, types.Float))

        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [_spread(context, builder, *side, lanes) for side in zip(arguments, signature.args, strict=True)]
            if isinstance(lanes.dtype, types.Float):
                return getattr(builder, f"f{instruction}")(*values, flags=["contract"])
            return getattr(builder, instruction)(*values)

        return lanes(left, right), emit

    def choose(left: Any, right: Any) -> Any:
        def implementation(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implementation if isinstance(left, Lanes) or isinstance(right, Lanes) else None

    for symbol in operators:
        overload(symbol)(choose)


_define("add", operator.add, operator.iadd)
_define("sub", operator.sub)
_define("mul", operator.mul)
_define("div", operator.truediv)
