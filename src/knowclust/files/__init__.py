"""Tables, pair files and rules files, as people save them."""

from knowclust.files.kinds import Kind
from knowclust.files.knowledge import KnowledgeFiles, parse_rules, read_constraints
from knowclust.files.table import Table, read_table
from knowclust.files.writing import write_table

__all__ = ["Kind", "KnowledgeFiles", "Table", "parse_rules", "read_constraints", "read_table", "write_table"]
