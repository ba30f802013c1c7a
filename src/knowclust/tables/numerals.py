"""Numbers as people write them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

MISSING_WORDS = ("", "na", "n/a", "#n/a", "nan", "null", "?", "-")
_SIGN = "[+\\-\N{MINUS SIGN}]?"
_GAP = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_EXPONENT = r"([eE][+-]?\d+)?"
_LEAD = r"[1-9]\d{0,2}"
_PLAIN = rf"[+-]?((\d+\.?\d*|\.\d+){_EXPONENT}|(?i:inf|infinity))"
_FULL_WIDTH = "[\uff0b-\uff19+-9]+"  # digits and signs as East Asian keyboards type them
_UNITS = "%$€£¥"
_CURRENCY = f"([$€£¥]{_GAP}?)?"
# Anything meant as a quantity, whether or not it can be read as one.
QUANTITY = (
    rf"\(?{_SIGN}{_CURRENCY}{_SIGN}(\d+|\d{{1,3}}(({_GAP}|[.,])\d{{3}})+|[.,]\d+)([.,]\d*)?{_EXPONENT}"
    rf"({_GAP}?[%$€£¥])?\)?-?|{_SIGN}(?i:inf|infinity)"
)


def is_quantity(cell: str) -> bool:
    return len(cell) < 400 and re.fullmatch(QUANTITY, cell) is not None


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, f"^({pattern})$"), dtype=bool)


def is_missing(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.is_in(pc.utf8_lower(cells), pa.array(MISSING_WORDS)), dtype=bool)


def with_leading_zeros(cells: pa.Array) -> pa.Array:
    """The cells such as 007."""
    cells = cells.filter(pc.and_(pc.starts_with(cells, "0"), pc.not_equal(cells, "0")))
    return cells.filter(pc.utf8_is_digit(cells))


def decimal_mark(cells: pa.Array, default: str = ".") -> str:
    """The mark that more cells show. 1,234 and 1.234 show nothing, as either mark may part thousands."""

    def shown(mark: str, other: str) -> int:
        fraction = matches(cells, rf"{_SIGN}(\d*|{_LEAD}(({_GAP}|[{other}])\d{{3}})+)[{mark}]\d+{_EXPONENT}")
        return int((fraction & ~matches(cells, rf"{_SIGN}{_LEAD}[{mark}]\d{{3}}")).sum())

    if default == "." and not pc.any(pc.match_substring(cells, ",")).as_py():
        return default
    commas, points = shown(",", "."), shown(".", ",")
    return default if commas == points == 0 else "," if commas >= points else "."


def parsed(cells: pa.Array, mark: str, mark_is_stated: bool = False) -> np.ndarray:
    """Each cell's number, or NaN where it has none or is ambiguous."""
    if mark == "." and (numbers := _cast(cells)) is not None:
        return numbers
    other = "," if mark == "." else "."
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(cells, "\N{MINUS SIGN}", "-")
        cells = pc.if_else(matches(cells, _FULL_WIDTH), pc.utf8_normalize(cells, "NFKC"), cells)
    grouped = rf"[+-]?{_LEAD}(({_GAP}|[{other}])\d{{3}})+([{mark}]\d+)?"
    if (is_grouped := matches(cells, grouped)).any():
        ambiguous = matches(cells, rf"[+-]?{_LEAD}[{other}]\d{{3}}") & (not mark_is_stated)
        cells = pc.if_else(is_grouped, pc.replace_substring_regex(cells, f"{_GAP}|[{other}]", ""), cells)
        cells = pc.if_else(ambiguous, "", cells)
    cells = pc.replace_substring(cells, mark, ".")
    numbers = _cast(cells)
    return _floats(pc.if_else(matches(cells, _PLAIN), cells, "nan")) if numbers is None else numbers


def without_unit(cells: pa.Array, mark: str) -> pa.Array:
    """The cells without the % or the currency sign, if all that are filled have the same one."""
    filled = ~is_missing(cells)
    signs = set(_UNITS).intersection(cells[int(filled.argmax())].as_py()) if filled.any() else set()
    if len(signs) != 1 or not np.asarray(pc.match_substring(cells, sign := signs.pop()))[filled].all():
        return cells
    cells = pc.replace_substring_regex(cells, f"{_GAP}?[{sign}]{_GAP}?", "")
    if sign == "%":
        return cells
    other = "," if mark == "." else "."  # money has no three decimals, so these are thousands
    return pc.replace_substring_regex(cells, rf"^({_SIGN}{_LEAD})[{other}](\d{{3}})$", r"\1\2")


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        _floats(cells[:16])  # a failing cast is slow, as it words an error for every cell
        return _floats(cells)
    except pa.ArrowInvalid:
        return None


def _floats(cells: pa.Array) -> np.ndarray:
    return np.asarray(pc.cast(cells, pa.float64()))
