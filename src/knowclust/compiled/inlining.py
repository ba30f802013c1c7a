"""Quick compilation of the kernels that only ever run inside others. Importing this module loads numba.

numba would optimise each one and write its machine code, and then do so again for every caller up the chain. It would
also pass a named tuple as seven numbers for each array, and compile a copy for each constant argument.
"""

from collections.abc import Callable
from typing import Any

import numba
from numba import types
from numba.core import cgutils, codegen, compiler, compiler_machinery, imputils, ir, typed_passes
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_cast, lower_getattr_generic, models, register_model


def dispatcher(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """What `compiled.inlined` puts in the place of numba's own dispatcher."""
    made: Any = numba.njit(pipeline_class=_Compiler, **options)(function)
    template = made.get_call_template
    made.get_call_template = lambda arguments, named: template(tuple(map(_passed, arguments)), named)
    return made


def _passed(kind: Any) -> Any:
    return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else types.unliteral(kind)


class _Reference(types.Type):
    """The address of a named tuple on the stack. Inlining takes it away again."""

    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"&{target}")

    @property
    def key(self) -> Any:
        return self.target


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.target).get_value_type().as_pointer())


@lower_cast(types.BaseNamedTuple, _Reference)
def _address(context: Any, builder: Any, source: Any, reference: _Reference, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, value)


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> Any:  # type: ignore[override]
        return dict(zip(reference.target.fields, reference.target, strict=True)).get(name)


@lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, reference: _Reference, address: Any, name: str) -> Any:
    position = reference.target.fields.index(name)
    value = builder.load(cgutils.gep_inbounds(builder, address, 0, position))
    return imputils.impl_ret_borrowed(context, builder, reference.target[position], value)


class _Library(codegen.JITCodeLibrary):
    """Leaves the slow optimisations and the machine code to its callers."""

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        # LLVM drops the callers' copies once they are inlined, and writes no machine code for ours.
        for module, linkage in (self._shared_module, "linkonce_odr"), (self._final_module, "available_externally"):
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkage


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.LoweringPass):
    """Spares each access to an array the test for an index that counts from the end."""

    _name = "knowclust_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for step, signature in list(state.calltypes.items()):
            if isinstance(step, ir.SetItem) or getattr(step, "op", None) == "getitem":
                array, index, *value = signature.args
                if isinstance(array, types.Array):
                    del state.calltypes[step]
                    state.calltypes[step] = signature.replace(args=(array, _unsigned(index), *value))
        return True


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.Tuple | types.UniTuple):
        return types.Tuple([_unsigned(part) for part in index.types])
    return types.uintp if isinstance(index, types.Integer) else index


class _Compiler(compiler.Compiler):
    def define_pipelines(self) -> list[Any]:
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(_UnsignedIndices, typed_passes.IRLegalization)
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
