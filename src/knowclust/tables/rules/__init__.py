"""The .rules language: `syntax` parses a line, and `statements` turns it into constraints."""

from knowclust.tables.rules.context import RuleContext
from knowclust.tables.rules.reading import read_lines, read_rules

__all__ = ["RuleContext", "read_lines", "read_rules"]
