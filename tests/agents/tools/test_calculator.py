import math
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents import ToolError
from agents.tools.calculator import calculator


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("2 + 3 * 4^2", "50"),
        ("-2**2", "-4"),
        (" 6 × 7 ÷ 4 − 1 =", "9.5"),
        ("2^100", str(2**100)),
        ("factorial(30) / comb(5, 2)", str(math.factorial(30) // 10)),
        ("1/3", "about 0." + "3" * 40),
        ("round(2.675, 2) + round(-0.5)", "1.68"),
        ("sqrt(2.25)", "1.5"),
        ("math.sqrt(2)", "about 1.4142135623731"),
        ("sin(π / 2) + log(8, 2)", "about 4"),
        ("1000 * (1 + 0.05/365)^3650", "about 1648.66481376"),
        ("floor(log(1000, 10)) + ceil(log(125, 5)) + floor(1000^(1/3))", "about 16"),
        ("round(pi, 25)", "about 3.14159265358979"),
        ("1e-3 * 1_000 + 17 % 5 + 7 // 2", "6"),
    ],
)
def test_results_are_exact_or_say_that_they_are_not(expression, result):
    found = calculator(expression)
    assert found.startswith(result) if result.startswith("about") else found == result


@pytest.mark.parametrize(
    ("expression", "problem"),
    [
        *((huge, "too large") for huge in ("9^9^9^9", "10^2999 * 10^2999", "factorial(10^6)", "1e999999999")),
        *((huge, "too large") for huge in ("round(1, 10^9)", "comb(10^2000, 1000)", "exp(1000)", "0.5^100000")),
        ("1" * 3000, "longer than"),
        ("-" * 1900 + "1", "nested too deeply"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "no value"),
        ("(-8)^0.5", "not a real number"),
        ("1,000 + 1", "without commas"),
        ("15% of 80", "not an expression"),
        *((code, "not arithmetic") for code in ("__import__('os')", "(1).real", "'a' * 9", "[0] * 9", "1 << 99")),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_too_large_or_no_arithmetic_is_refused_with_the_reason(expression, problem):
    with pytest.raises(ToolError, match=problem):
        calculator(expression)


numbers = st.sampled_from(["0", "1", "-1", "0.5", "999", "1e308", "1e-2000", "pi", "10^2000"])
functions = st.sampled_from(["sqrt", "log", "round", "factorial", "perm", "comb", "lcm", "max", "pow", "tan", "floor"])
expressions = st.recursive(
    numbers,
    lambda inner: (
        st.builds("({}){}({})".format, inner, st.sampled_from(["+", "*", "/", "//", "%", "^"]), inner)
        | st.builds(lambda name, given: f"{name}({', '.join(given)})", functions, st.lists(inner, max_size=3))
    ),
)


@given(expressions | st.text())
def test_any_input_gives_a_bounded_number_or_a_tool_error(expression):
    with suppress(ToolError):
        assert len(calculator(expression)) <= 3001
