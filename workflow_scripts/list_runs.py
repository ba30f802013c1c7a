from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

print(*sorted(snakemake.params.targets), sep="\n")
