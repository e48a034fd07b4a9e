"""Arithmetic in fractions, so that 0.1 + 0.2 is 0.3. No step can make a long number, so none can take long."""

import ast
import math
import operator
from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction
from typing import Any

from agents.tool import ToolError

MAX_LENGTH = 2000
MAX_DIGITS = 3000
MAX_FACTORIAL = 1000

Number = Fraction | float

_LIMIT = 10**MAX_DIGITS
_TOO_LARGE = f"A number is too large: the limit is {MAX_DIGITS:,} digits, and about 1e308 where it cannot be exact."
_SIGNS = str.maketrans({"^": "**", "×": "*", "·": "*", "÷": "/", "−": "-", "π": "pi", "\n": " "})


def evaluate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH:,} characters.")
    source = expression.translate(_SIGNS).replace("math.", "").strip().removesuffix("=")
    try:
        return _written(_value(ast.parse(source, mode="eval").body, source.encode()))
    except SyntaxError as error:
        raise ToolError(f"This is not an expression: {error.msg}.") from None
    except ZeroDivisionError:
        raise ToolError("This divides by zero.") from None
    except OverflowError:
        raise ToolError(_TOO_LARGE) from None
    except RecursionError, MemoryError:
        raise ToolError("The expression is nested too deeply.") from None
    except (ArithmeticError, TypeError, ValueError) as error:
        raise ToolError(f"This has no value: {error}.") from None


def _value(node: ast.expr, source: bytes) -> Number:
    match node:
        case ast.Constant(float()):
            written = Decimal(source[node.col_offset : node.end_col_offset].decode())
            value: Any = Fraction(written) if abs(written.adjusted()) <= MAX_DIGITS else math.inf
        case ast.Constant(int(value)):
            pass
        case ast.Name("pi" | "e" as name):
            value = getattr(math, name)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(operand, source))
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            value = _OPERATORS[type(sign)](_value(left, source), _value(right, source))
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            value = _apply(name, [_value(argument, source) for argument in arguments])
        case _:
            raise ToolError(f"{ast.unparse(node)[:80]} is not arithmetic. Write numbers without commas or units.")
    if isinstance(value, complex):
        raise ValueError("it is not a real number")
    if isinstance(value, float) and math.isfinite(value):
        return value
    if _size(exact := Fraction(value)) >= _LIMIT:
        raise OverflowError
    return exact


def _apply(name: str, numbers: list[Number]) -> Any:
    """What is made of an inexact number is inexact. Its last digits are noise, which must not decide a rounding."""
    if not any(isinstance(number, float) for number in numbers):
        return _FUNCTIONS[name](*numbers)
    if name in ("floor", "ceil", "round"):
        numbers = [Fraction(f"{number:.15g}") if isinstance(number, float) else number for number in numbers]
    return float(_FUNCTIONS[name](*numbers))


def _size(number: Fraction) -> int:
    return max(abs(number.numerator), number.denominator)


def _power(base: Number, exponent: Number) -> Any:
    if isinstance(base, Fraction) and abs(float(exponent)) * math.log10(_size(base)) > MAX_DIGITS:
        # Such as interest over thousands of days: of a modest size, but too long as a fraction.
        if not (result := float(base) ** float(exponent)):
            raise OverflowError
        return result
    return base**exponent


def _whole(number: Number) -> int:
    if number != int(number):
        raise ValueError("it needs whole numbers")
    return int(number)


def _counting(function: Callable[..., int]) -> Callable[..., int]:
    def count(*numbers: Number) -> int:
        if (numbers and numbers[-1] > MAX_FACTORIAL) or (len(numbers) == 2 and numbers[0] > 10**9):
            raise OverflowError
        return function(*map(_whole, numbers))

    return count


def _round(number: Number, digits: Number = 0) -> Fraction:
    """Halves go away from zero, as at school and in spreadsheets."""
    scale = _power(Fraction(10), Fraction(_whole(digits)))
    return Fraction(math.floor(abs(Fraction(number)) * scale + Fraction(1, 2)) * (-1 if number < 0 else 1), scale)


def _square_root(number: Number) -> Number:
    numerator, denominator = number.as_integer_ratio()
    root = Fraction(math.isqrt(abs(numerator)), math.isqrt(denominator))
    return root if isinstance(number, Fraction) and root * root == number else math.sqrt(number)


def _written(value: Number) -> str:
    if isinstance(value, float):
        return f"about {value:.15g}"
    if value.denominator == 1:
        return str(value)
    decimal = Context(prec=40).divide(value.numerator, value.denominator)
    return str(decimal) if decimal == value else f"about {decimal}"


_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.UAdd: operator.pos,
    ast.USub: operator.neg,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(math, name) for name in ("floor", "ceil", "cbrt", "exp", "log", "log2", "log10")},
    **{name: getattr(math, name) for name in ("sin", "cos", "tan", "asin", "acos", "atan", "degrees", "radians")},
    **{name: _counting(getattr(math, name)) for name in ("factorial", "comb", "perm")},
    "gcd": lambda a, b: math.gcd(_whole(a), _whole(b)),
    "lcm": lambda a, b: math.lcm(_whole(a), _whole(b)),
    "abs": abs,
    "min": min,
    "max": max,
    "ln": math.log,
    "pow": _power,
    "round": _round,
    "sqrt": _square_root,
}
