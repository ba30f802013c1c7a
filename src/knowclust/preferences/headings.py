"""What the headings of a sheet of preferences say of their columns. They only ever raise a question."""

import re
from collections import Counter
from collections.abc import Sequence

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_CHOICE = re.compile(r"choices?|pref(erences?)?|wish|pick|priority|rank|wunsch|wahl|choix|v(oe|œ)u|keuze|opción")
_OF_A_PERSON = frozenset(
    """age attendance average avg capacity class code cohort count credits form gender gpa grade group hours id index
    level marks mean need no nr number period phone points postcode priority rank score section semester
    seniority sex sum term total weight year years yr zip alter jahr jahrgang klasse summe âge année classe año edad
    """.split()  # noqa: SIM905
)
_FILLERS = frozenset(
    """are current employee exam final grand in is mark of overall participant pupil response row school staff student
    study the tutor what which you your""".split()  # noqa: SIM905
)
_REMARK = re.compile(
    r"\?|comment|[ck]omm?entar|\bnotes?\b|remar[kq]|bemerk|feedback|\b(other|else|why|reason|name|e-?mail|phone|time|"
    r"date|signature|unnamed|column)(?![a-z])"
)


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold())


def place_named(text: str) -> int | None:
    """The place in somebody's list that a heading or a cell names.

    >>> [place_named(text) for text in ("2nd choice", "Choice 3", "first", "First aid", "Room 1")]
    [2, 3, 1, None, None]
    """
    words = _words(re.sub(r"(?i)(?<=\d)(st|nd|rd|th)\b", " choice", text) if len(text.split()) == 1 else text)
    places = [int(word) if word.isdecimal() else _ORDINALS.index(word) + 1 for word in words if _is_place(word)]
    is_alone = len(words) == 1 and words[0] in _ORDINALS
    return places[0] if len(places) == 1 and (is_alone or any(map(_CHOICE.fullmatch, words))) else None


def _is_place(word: str) -> bool:
    return word in _ORDINALS or (word.isdecimal() and len(word) < 3)


def may_be_places(headings: Sequence[str]) -> bool:
    """Whether they differ only in a number, or each speak of a choice."""
    if all(re.search("choice|wunsch|wahl|choix|keuze", heading.casefold()) for heading in headings):
        return True
    stems = {re.sub(r"\d+", "#", heading.casefold()) for heading in headings}
    return len(stems) == 1 and any(map(str.isalpha, stems.pop()))


def describes_a_person(heading: str) -> bool:
    """As "Year group" and "Student ID" do, but not "Group A" or "Ice Age"."""
    words = set(_words(heading))
    return bool(words & _OF_A_PERSON) and words <= _OF_A_PERSON | _FILLERS


def is_for_remarks(heading: str) -> bool:
    return bool(_REMARK.search(heading.casefold())) and not _question(heading)


def outside_the_grid(headings: Sequence[str]) -> list[str]:
    """A form exports a grid as "Question [Kiln]", "Question - Kiln" or "Q1_2". These are no part of the largest."""
    counts = Counter(filter(None, map(_question, headings)))
    if not counts:
        return []
    [(question, count)] = counts.most_common(1)
    is_grid = count > 1 and (question.endswith(("[", "_")) or len(question.split()) > 3)  # "Mon - " is no question
    return [heading for heading in headings if _question(heading) != question] if is_grid else []


def _question(heading: str) -> str:
    found = re.match(r"(?s)Q\d+_|.*?(\[(?=.*\]$)| - )", heading)
    return found[0] if found else ""
