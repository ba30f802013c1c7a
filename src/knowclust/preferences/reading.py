"""From a table and the user's settings to the preferences."""

from typing import Any

from knowclust.arguments import one_of
from knowclust.preferences.choices import listed_choices
from knowclust.preferences.long import long_ratings
from knowclust.preferences.ratings import ask_about_places, found_ratings, named_ratings, offered_ratings
from knowclust.preferences.sheet import Blanks, Preferences
from knowclust.tables import Table
from knowclust.tables.clusters import Clusters
from knowclust.wording import option


def read_long(
    table: Table, long: Any, person: str | None, best: Any, clusters: Clusters | None, blank: Any, **others: Any
) -> tuple[Table, Preferences]:
    """The people and their preferences. `others` are the settings that do not go with `long`."""
    if given := [name for name, value in others.items() if value]:
        raise ValueError(f"{option('long')} names the columns to read; leave out {option(given[0])}")
    if best is None:
        raise ValueError(f"give {option('best', 'low')} for ranks or costs, or {option('best', 'high')} for scores")
    one_of("best", best, ("high", "low"))
    return long_ratings(table, long, person, best, clusters, Blanks.of(blank))


def read_preferences(
    table: Table,
    *,
    best: Any,
    choices: Any,
    clusters: Clusters | None,
    columns: Any,
    exclude: Any,
    categories: Any,
    blank: Any,
    has_rules: bool,
) -> Preferences:
    """The settings are those of `assign`. `table` has had its columns declared."""
    blanks = Blanks.of(blank)
    named, excluded = table.named(columns, "columns"), table.named(exclude, "exclude")
    if choices is not None:
        if named or best not in (None, "low"):
            other = option("columns") if named else option("best")
            raise ValueError(f"{option('choices')} names the columns to read, the best first; leave out {other}")
        return listed_choices(table, choices, excluded, clusters, blanks)
    candidates = [name for name in table.columns if name not in excluded and (name in named or not named)]
    if not named:
        ask_about_places(table, candidates)
    codes = table.named(categories, "categories")
    if not (candidates := [name for name in candidates if name not in codes]):
        raise ValueError(f"no column of {table.path} is left; give a column of numbers for each choice")
    if best is None:
        raise ValueError(
            f"give {option('best', 'low')} for ranks or {option('best', 'high')} for scores, "
            f"or name the columns whose cells name choices with {option('choices')}"
        )
    one_of("best", best, ("high", "low"))
    if clusters:
        return offered_ratings(table, candidates, clusters, best, blanks, bool(named))
    if named:
        return named_ratings(table, candidates, best, blanks)
    return found_ratings(table, candidates, best, blanks, has_rules)
