"""A product of a few rows and a small matrix, with its sums kept in vector registers.

BLAS spends most of such a product on getting ready, and Numba's own loops keep the sums in memory.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# Six vectors of sixteen sums fill the registers of AVX2, and nearly keep AVX-512 busy.
ROWS, COLUMNS = 6, 16


def _multiply(_: Any, left: Any, panels: Any, product: Any) -> Any:
    """Fill `product`. It can be called only from compiled code, on contiguous float32 arrays.

    `left` is (ROWS, inner), `panels` (panels, inner, COLUMNS) and `product` (ROWS, all columns).
    """
    return types.void(left, panels, product), _write_code


multiply: Any = intrinsic(_multiply)
_code: Any = cgutils


def _write_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    left, panels, product = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args, arguments, strict=True)
    )
    count, inner, _ = _code.unpack_tuple(builder, panels.shape)
    vector, number = ir.VectorType(ir.FloatType(), COLUMNS), count.type
    every_lane = ir.VectorType(ir.IntType(32), COLUMNS)(None)
    sums = [_code.alloca_once(builder, vector) for _ in range(ROWS)]

    def at(start: Any, row: Any, width: Any, column: Any) -> Any:
        return builder.gep(start, [builder.add(builder.mul(row, width), column)])

    right, result = (builder.bitcast(each.data, vector.as_pointer()) for each in (panels, product))
    with _code.for_range(builder, count) as panel:
        for total in sums:
            builder.store(vector(None), total)
        with _code.for_range(builder, inner) as step:
            weights = builder.load(at(right, panel.index, inner, step.index), align=4)
            for row, total in enumerate(sums):
                factor = builder.load(at(left.data, number(row), inner, step.index))
                first_lane = builder.insert_element(vector(None), factor, number(0))
                factors = builder.shuffle_vector(first_lane, first_lane, every_lane)
                term = builder.fmul(factors, weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in enumerate(sums):
            builder.store(builder.load(total), at(result, number(row), count, panel.index), align=4)
