"""From a table's columns to the numbers that are clustered, and the same for new rows.

A column encoder is a scikit-learn transformer of a `Table`. It reads only its `columns`, and has `transform`,
`get_feature_names_out`, `treatments`, a `kind` and, if it fills blanks, the words `filled_`. `TableEncoder` picks one
for each column, and `storage` saves those of `COLUMN_ENCODERS`.
"""

from knowclust.tables.features.categories import CategoryEncoder, ListEncoder
from knowclust.tables.features.dates import DateEncoder
from knowclust.tables.features.location import LocationEncoder
from knowclust.tables.features.numeric import NumericEncoder
from knowclust.tables.features.table_encoder import TableEncoder
from knowclust.tables.features.text import TextEncoder

COLUMN_ENCODERS = (NumericEncoder, CategoryEncoder, ListEncoder, DateEncoder, LocationEncoder, TextEncoder)

__all__ = ["COLUMN_ENCODERS", "TableEncoder"]
