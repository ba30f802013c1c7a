# snakemake --cores 2 --config preset=demo
# docs/pipeline.md lists the targets; config/ holds the protocol.
import sys

from snakemake.utils import min_version

min_version("9.27")

CALLER_HAS_DEFAULT = workflow.default_target is not None
# Each table and figure has rules of its own. A hundred of them would bury the other targets in this one listing.
LISTS_TARGETS = not {"--list-target-rules", "--lt"}.isdisjoint(sys.argv)


include: "rules/places.smk"
include: "rules/common.smk"
include: "rules/outcomes.smk"
include: "rules/checks.smk"
include: "rules/data.smk"
include: "rules/runs.smk"
include: "rules/paper.smk"
include: "rules/commands.smk"


rule all:
    """The papers' tables and figures. Each is a target too, such as table_4_2; --list-rules names them."""
    default_target: not CALLER_HAS_DEFAULT
    input:
        rules.report.output,
        rules.statistics.output,


rule compare:
    """The tables and figures of your own experiments."""
    input:
        files_of(COMPARISONS),


rule download:
    """The data sets, for running offline."""
    input:
        [path for source in sources_to_download() for path in downloads_of(source)],


for name in [] if LISTS_TARGETS else SETTINGS["paper"]:

    rule:
        name:
            name
        input:
            files_of([name]),
