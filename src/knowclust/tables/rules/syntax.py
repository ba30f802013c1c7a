"""Parsing one line of rules, and saying where it goes wrong."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from knowclust.tables.limits import refuse_past
from knowclust.tables.spelling import quoted, suggestion, trimmed
from knowclust.wording import listing

_IN_WORDS = {
    "$END": "the end of the line",
    "_ARROW": "'->'",
    "BOUND_COLUMN": "a column",
    "CLUSTER": "a cluster's name",
    "COLON": "':'",
    "COLUMN": "a column",
    "COMMA": "','",
    "COMPARISON": "a comparison such as '>='",
    "ID": "an id",
    "LPAR": "'('",
    "LSQB": "'['",
    "NUMBER": "a number",
    "PHRASE": "'at least', 'at most', 'exactly'",
    "QUOTED": "text in quotes",
    "RPAR": "')'",
    "RSQB": "']'",
    "UNIT": "'km', 'mi'",
    "VALUE": "a value",
}


class RuleError(ValueError):
    """A fault at a position of the line, counted from 0."""

    def __init__(self, message: str, position: int) -> None:
        super().__init__(message)
        self.position = position


@contextmanager
def blaming(node: Tree | Token) -> Iterator[None]:
    """Give a ValueError this node's position, unless it has one."""
    try:
        yield
    except RuleError:
        raise
    except ValueError as error:
        position = node.start_pos if isinstance(node, Token) else node.meta.start_pos
        raise RuleError(str(error), position or 0) from error


def text_of(token: Token) -> str:
    """An id, a column or a value, without its quotes."""
    if token.type != "QUOTED":
        return trimmed(token)
    return trimmed(token[1:-1].replace('""', '"') if token[0] == '"' else token[1:-1])


def number_of(token: Token) -> float:
    return float(token[:-1]) / 100 if token.endswith("%") else float(token)


def unit_of(node: Tree) -> str | None:
    """The unit that the node ends in, if any: km or mi."""
    last = node.children[-1]
    return last[:2].lower() if isinstance(last, Token) and last.type == "UNIT" else None


def whole_number_of(token: Token) -> int:
    with blaming(token):
        if not re.fullmatch("[0-9]{1,9}", token):
            raise ValueError(f"{quoted(str(token))} must be a whole number from 0 to 999999999")
    return int(token)


@cache
def _parser() -> Lark:
    grammar = Path(__file__).with_name("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", propagate_positions=True)


def parse(line: str) -> Tree:
    refuse_past("characters in a line", len(line), "the rule")
    try:
        tree = _parser().parse(line)
    except UnexpectedInput as error:
        raise _explained(line, error) from None
    level, depth = [tree], 0
    while level := [child for node in level for child in node.children if isinstance(child, Tree)]:
        refuse_past("levels of nesting", depth := depth + 1, "the rule", "split it into several")
    return tree


def _explained(line: str, error: UnexpectedInput) -> RuleError:
    position = error.pos_in_stream or 0
    ended = False
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        ended, position = True, error.token.end_pos or 0
    rest = line[position:]
    if re.match(r"\d,\d", line[max(position - 1, 0) :]):
        return RuleError("write decimals with a point, as in 2.5, and thousands without a separator", position)
    if re.match(r"""["“”„«'‘’][^"“”»'‘’]*$""", rest):  # noqa: RUF001
        return RuleError("this quote is never closed", position)
    # What the parser would accept is exact, while the lexer's own list is that of several states together.
    parser = _parser().parse_interactive(line[:position])
    parser.exhaust_lexer()
    expected = sorted(parser.accepts())
    keywords = [name.strip("_").replace("_", " ").lower() for name in expected if name not in _IN_WORDS]
    choices = listing([*map(repr, keywords), *(_IN_WORDS[name] for name in expected if name in _IN_WORDS)], "or", 20)
    if ended or not (word := re.match(r"\w+|\S", rest)):
        return RuleError(f"the rule ends too soon; expected {choices}", position)
    if hint := suggestion(word[0], keywords):
        return RuleError(f"{quoted(word[0])} is not expected here{hint}", position)
    if word[0].isalnum() and {"COMPARISON", "RPAR"} & set(expected) and line[:position].rstrip()[-1].isalpha():
        hint = ". Put a name or a value that has spaces in quotes"
    return RuleError(f"{quoted(word[0])} is not expected here; expected {choices}{hint}", position)
