"""Evaluates the arithmetic expressions of Weka's options, without running them as Python."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from pyweka_meta.runtime.errors import InputError

_FUNCTIONS: dict[str, Callable[..., float]] = {
    "abs": abs,
    "rint": round,
    **{
        name: getattr(math, name)
        for name in ("pow", "sqrt", "log", "exp", "floor", "ceil", "sin", "cos", "tan")
    },
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.And: all,
    ast.Or: any,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
}
_PYTHON_SPELLINGS = {"^": "**", "=": "==", "&": " and ", "|": " or ", "!": " not "}
_WEKA_OPERATOR = re.compile(r"[\^&|!]|(?<![<>])=")


def evaluate_expression(text: str, variables: Mapping[str, float]) -> float:
    """Return the finite value of ``text``.

    >>> evaluate_expression("ifelse(I < 0, 0, BASE^I + 1)", {"BASE": 2, "I": 3})
    9.0
    """
    source = _WEKA_OPERATOR.sub(lambda match: _PYTHON_SPELLINGS[match[0]], text).strip()
    try:
        value = _evaluate_node(ast.parse(source, mode="eval").body, variables)
    except (
        SyntaxError,
        ValueError,
        TypeError,
        ArithmeticError,
        RuntimeError,
        MemoryError,
    ) as error:
        reason = error.msg if isinstance(error, SyntaxError) else error
        raise InputError(f"cannot evaluate the expression {text[:200]!r}: {reason}") from None
    if not math.isfinite(value):
        raise InputError(f"the expression {text[:200]!r} must be finite, got {value}")
    return value


def _evaluate_node(node: ast.expr, variables: Mapping[str, float]) -> float:
    def apply_operator(token: ast.AST, *operands: ast.expr) -> float:
        values = [_evaluate_node(operand, variables) for operand in operands]
        function = _OPERATORS[type(token)]
        return float(function(values) if isinstance(token, ast.boolop) else function(*values))

    match node:
        case ast.Constant(int(number) | float(number)):
            return float(number)
        case ast.Name(name) if name in variables:
            return float(variables[name])
        case ast.Call(ast.Name("ifelse"), [condition, if_true, if_false], []):
            branch = if_true if _evaluate_node(condition, variables) else if_false
            return _evaluate_node(branch, variables)
        case ast.Call(ast.Name(name), arguments, []) if name in _FUNCTIONS:
            return float(_FUNCTIONS[name](*(_evaluate_node(a, variables) for a in arguments)))
        case ast.BinOp(left, token, right) if type(token) in _OPERATORS:
            return apply_operator(token, left, right)
        case ast.Compare(left, [comparison], [right]) if type(comparison) in _OPERATORS:
            return apply_operator(comparison, left, right)
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return apply_operator(sign, operand)
        case ast.BoolOp(connective, operands):
            return apply_operator(connective, *operands)
    raise ValueError(f"{ast.unparse(node)[:50]} is not supported")
