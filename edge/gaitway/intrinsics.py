"""Two operations that numba lacks, for use in kernels. LLVM has both for every processor."""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

INT, BYTES = ir.IntType(32), ir.IntType(8).as_pointer()


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(_: Any, sums: Any, start: Any, terms: Any, scale: Any) -> Any:
    """`sums.flat[start : start + len(terms)] += scale * terms` as one vector, for a tuple of float32."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), len(terms))
        scaled = scales = ir.Constant(vector, None)
        for n in range(len(terms)):
            scaled = builder.insert_element(scaled, builder.extract_value(given[2], n), INT(n))
            scales = builder.insert_element(scales, given[3], INT(n))
        place = builder.bitcast(address(context, builder, sums, given), vector.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=4), builder.fmul(scaled, scales)), place, align=4)

    return numba.void(sums, start, terms, scale), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Starts bringing `array.flat[index]` into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [BYTES, INT, INT, INT])
        place = builder.bitcast(address(context, builder, array, given), BYTES)
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [BYTES], kind), [place, INT(0), INT(3), INT(1)])

    return numba.void(array, index), generate


def address(context: Any, builder: Any, kind: Any, given: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, given[0]).data, [given[1]])
