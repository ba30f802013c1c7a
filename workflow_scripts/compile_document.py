from pathlib import Path
from typing import TYPE_CHECKING

from knowclust.experiments.joblog import logged
from knowclust.experiments.paper.document import compile_document

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

path = Path(snakemake.input[0])
with logged(snakemake.log[0]):
    if snakemake.output:
        compile_document(path)
print(f"The document is {snakemake.output[0]}" if snakemake.output else f"Wrote {path}; its PDF needs pdflatex")
