from typing import Annotated

from msgspec import Meta

from agents.registry import tools
from agents.tools.calculator.arithmetic import evaluate


@tools.register("calculator")
def calculator(expression: Annotated[str, Meta(description="Such as (1.5 + 2) * 3^2 or sqrt(2) / 7")]) -> str:
    """Evaluate arithmetic exactly.

    It has + - * / // % ^, pi, e, abs, round, floor, ceil, min, max, gcd, lcm, factorial, comb, perm, sqrt, cbrt, exp,
    ln, log2, log10, log(x, base), degrees, radians, and sin, cos, tan, asin, acos and atan in radians.
    """
    return evaluate(expression)
