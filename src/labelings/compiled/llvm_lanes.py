"""The compiled forms of the operations in `lanes`, as LLVM instructions."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_INDEX = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _shuffle(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(picks))(picks))


def _common(*operands: Any) -> Any:
    return next((t for t in operands if isinstance(t, Lanes)), types.float64)


def _as_common(context: Any, builder: Any, signature: Any, args: Any, common: Any = None) -> Any:
    common = common or _common(*signature.args)

    def convert(value: Any, given: Any) -> Any:
        if given == common:
            return value
        value = context.cast(builder, value, given, getattr(common, "dtype", common))
        if not isinstance(common, Lanes):
            return value
        first = builder.insert_element(context.get_value_type(common)(None), value, _INDEX(0))
        return _shuffle(builder, first, [0] * common.count)

    return [convert(value, given) for value, given in zip(args, signature.args, strict=True)]


def _pointer(context: Any, builder: Any, signature: Any, args: Any, lanes: Lanes) -> Any:
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, args[0])
    places = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    index = [context.cast(builder, value, given, types.intp) for value, given in places]
    first = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def loader(count: int) -> Any:
    @intrinsic
    def load(context: Any, array: Any, index: Any) -> Any:
        lanes = Lanes(array.dtype, count)

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_pointer(context, builder, signature, args, lanes), align=4)

        return (lanes(array, index), build) if array.layout == "C" else None

    return load


@intrinsic
def store(context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, lanes), align=4)

    return (types.void(array, index, lanes), build) if array.layout == "C" else None


def filler(dtype: Any, count: int) -> Any:
    lanes = Lanes(from_dtype(np.dtype(dtype)), count)

    @intrinsic
    def fill(context: Any, x: Any) -> Any:
        return lanes(x), lambda *call: _as_common(*call, common=lanes)[0]  # type: ignore[misc]

    return fill


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result(context: Any) -> Any:
        return lambda a, b: _common(a, b) if isinstance(_common(a, b), Lanes) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*_as_common(context, builder, signature, args))

    for pair in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *pair)(build)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _llvm(name: str, *operands: Any) -> Any:
    common = _common(*operands)
    suffix = f"v{common.count}f{common.dtype.bitwidth}" if isinstance(common, Lanes) else "f64"

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = _as_common(context, builder, signature, args)
        shape = ir.FunctionType(values[0].type, [value.type for value in values])
        function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.{suffix}")
        return builder.call(function, values)

    return common(*operands), build


def _unary(name: str) -> Any:
    return intrinsic(lambda context, x: _llvm(name, x))


magnitude, nearest_integer, root = _unary("fabs"), _unary("rint"), _unary("sqrt")


@intrinsic
def fma(context: Any, a: Any, b: Any, c: Any) -> Any:
    return _llvm("fma", a, b, c)


@intrinsic
def with_sign_of(context: Any, x: Any, sign: Any) -> Any:
    return _llvm("copysign", x, sign)


def _builder_of(emit: Callable[..., Any]) -> Callable[..., Any]:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, *_as_common(context, builder, signature, args))

    return build


@intrinsic
def nonzero_or(context: Any, x: Any, other: Any) -> Any:
    def emit(builder: Any, x: Any, other: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", x, x.type(None)), other, x)

    return x(x, other), _builder_of(emit)


@intrinsic
def where_above(context: Any, a: Any, b: Any, value: Any) -> Any:
    def emit(builder: Any, a: Any, b: Any, value: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), value, value.type(None))

    return _common(a, b)(a, b, value), _builder_of(emit)


def _comparison(relation: str) -> Any:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(relation, a, b), ir.IntType(a.type.count))
        return builder.zext(bits, ir.IntType(64))

    return intrinsic(lambda context, a, b: (types.int64(a, b), _builder_of(emit)))


above, equal = _comparison(">"), _comparison("==")


@intrinsic
def bit_count(context: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def total(context: Any, x: Any) -> Any:
    def emit(builder: Any, x: Any) -> Any:
        while (count := x.type.count) > 1:
            low, high = list(range(count // 2)), list(range(count // 2, count))
            x = builder.fadd(_shuffle(builder, x, low), _shuffle(builder, x, high))
        return builder.extract_element(x, _INDEX(0))

    return x.dtype(x), _builder_of(emit)


@intrinsic
def high_product(context: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = args[0].type
        wide = type(word)(128)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        return builder.trunc(builder.lshr(product, wide(64)), word)

    return types.uint64(types.uint64, types.uint64), build
