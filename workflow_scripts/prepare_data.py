from typing import TYPE_CHECKING

from knowclust.experiments.datasets import prepare
from knowclust.experiments.joblog import logged

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with logged(snakemake.log[0]):
    data = prepare(snakemake.params.spec, snakemake.params.files)
    data.save(snakemake.output[0])
    print(f"{data.title}: {data.X.shape[0]} x {data.X.shape[1]}, {data.n_clusters} clusters", *data.notes, sep="\n")
