"""Finding how a text file is encoded."""

import codecs
import re
import warnings
from contextlib import suppress
from itertools import islice
from pathlib import Path

import chardet

from knowclust.tables.spelling import quoted_list

# With more candidates, short files are often misjudged.
_CANDIDATES = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_FIX = "name its encoding with --encoding (or encoding=), or save it as UTF-8 CSV or text"


def encoding_of(path: Path, encoding: str | None = None, legacy: str | None = None) -> str:
    """The codec to open the file with. `encoding` names it; `legacy` names it only if the file is not in Unicode."""
    data = path.read_bytes().removesuffix(b"\n\x1a")  # how DOS programs end a file
    examined = 2**16 if data.isascii() else len(data)  # the first accent may come late
    found = encoding or chardet.detect(data, max_bytes=examined, include_encodings=_CANDIDATES)["encoding"]
    if legacy and found == "Windows-1252":
        found = encoding = legacy
    with suppress(UnicodeError):
        # As `open` will decode it, which asks more of UTF-16 than `bytes.decode` does.
        if found and "\0" not in (text := codecs.getincrementaldecoder(found)().decode(data, final=True)):
            if codecs.lookup(found).name in ("ascii", "utf-8", "utf-8-sig"):
                return "utf-8-sig"
            if not encoding and not codecs.lookup(found).name.startswith("utf"):
                guess = f"{path} is not UTF-8, and is read as {found}, which gives {_accented(text)}"
                warnings.warn(f"{guess}; if that is wrong, {_FIX}", stacklevel=2)
            return found
    raise ValueError(f"{path} is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}; {_FIX}")


def _accented(text: str) -> str:
    """The first few names or words that depend on the encoding."""
    words = (word[0].strip() for word in re.finditer(r'[^,;|"\t\r\n]+', text) if not word[0].isascii())
    return quoted_list(list(dict.fromkeys(islice(words, 100)))[:3])
