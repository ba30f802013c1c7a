"""Tables, pair files and rules files as people save them, and the features that a table gives."""

from knowclust.tables.kinds import Kind
from knowclust.tables.knowledge import KnowledgeFiles
from knowclust.tables.knowledge_reading import parse_rules, read_constraints
from knowclust.tables.reading import read_table
from knowclust.tables.square import read_distances
from knowclust.tables.table import Table
from knowclust.tables.writing import write_table

__all__ = [
    "Kind",
    "KnowledgeFiles",
    "Table",
    "parse_rules",
    "read_constraints",
    "read_distances",
    "read_table",
    "write_table",
]
