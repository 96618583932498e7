"""Passing a named tuple of arrays between the steps of a kernel by its address.

By value, each array is some ten arguments of every call, which makes a deep kernel slow to compile.
"""

import hashlib
from typing import Any

from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, lower_getattr_generic, models, register_model


class _Reference(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(name=f"Reference({target})")

    @property
    def mangling_args(self) -> Any:
        """Short, yet different for tuples of one class whose fields differ in type."""
        return "Reference", (hashlib.sha256(self.target.name.encode()).hexdigest()[:16],)

    def field(self, name: str) -> Any:
        own = self.target[self.target.fields.index(name)]
        return _Reference(own) if isinstance(own, types.BaseNamedTuple) else own


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        pointer = manager.lookup(reference.target).get_value_type().as_pointer()
        super().__init__(manager, reference, pointer)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:
        return reference.field(name) if name in reference.target.fields else None


@lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, value: Any, name: str) -> Any:
    place = cgutils.gep_inbounds(builder, value, 0, reference.target.fields.index(name))
    return place if isinstance(reference.field(name), _Reference) else builder.load(place)


@intrinsic
def _compiled(context: Any, target: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return _Reference(target)(target), build


# Has the same fields as its argument, until the calling function returns.
by_reference: Any = (lambda target: target) if config.DISABLE_JIT else _compiled
