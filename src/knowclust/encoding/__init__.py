"""From a table's columns to the numbers that are clustered, and the same for new rows.

A column encoder is a scikit-learn transformer of a `Table`. It reads only its `columns`, and has `transform`,
`get_feature_names_out`, `treatments`, a `kind` and, if it fills blanks, the words `filled_`. `TableEncoder` picks one
for each column, and `storage` lists their classes.
"""

from knowclust.encoding.table_encoder import TableEncoder

__all__ = ["TableEncoder"]
