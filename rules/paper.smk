import shutil


rule statistics:
    """The significance tests of the papers' experiments."""
    localrule: True
    input:
        record_files(PAPERS_PLAN.experiments),
    output:
        report(str(ROOT / "statistics.csv"), category="Summary"),
    log:
        str(LOGS / "statistics.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        **reading(PAPERS_PLAN.experiments),
        baselines=PAPERS_PLAN.baselines,
        code=source_hash("experiments/paper"),
    script:
        "../workflow_scripts/write_statistics.py"


try:
    CLAIMED = read_claims(CLAIMS).sides()
    CLAIMED_RUNS = PLAN.runs(sorted({side.experiment for side in CLAIMED}), {side.dataset for side in CLAIMED})
except ValueError as error:
    raise WorkflowError(str(error)) from None


rule ledger:
    """The papers' claims, tested against the runs."""
    localrule: True
    input:
        record_files(CLAIMED_RUNS),
        sorted(map(str, PUBLISHED.glob("*.csv"))),
        claims=str(CLAIMS),
    output:
        [str(path) for path in ledger_files(ROOT).values()],
    log:
        str(LOGS / "paper" / "ledger.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        **reading(CLAIMED_RUNS),
        preset=PRESET,
        unavailable=PLAN.unsupplied,
        code=source_hash("experiments/paper"),
        published=untracked(lambda _: PUBLISHED),
    script:
        "../workflow_scripts/write_ledger.py"


# Drawing takes seconds, less than a place in a cluster's queue costs, so these rules are local.
for batch in [] if LISTS_TARGETS else item_batches(SETTINGS["paper"]):

    rule:
        name:
            f"draw_{batch[0]}"
        localrule: True
        input:
            record_files(runs_of(batch)),
            sources_of(batch),
        output:
            [for_report(path) for path in files_of(batch)],
        log:
            str(LOGS / "paper" / f"{batch[0]}.log"),
        conda:
            ENVIRONMENT
        threads: 1
        resources:
            **resources_of("paper"),
        params:
            **reading(runs_of(batch)),
            specs={name: SETTINGS["paper"][name] for name in batch},
            style=SETTINGS["style"],
            code=source_hash("experiments/paper"),
            preset=PRESET,
            home=untracked(lambda _: HOME),
        script:
            "../workflow_scripts/draw_items.py"


rule report:
    """The papers' tables and figures on one web page."""
    localrule: True
    input:
        files_of(PAPER_ITEMS),
        PAGE_TEMPLATES,
        ledger=str(ledger_files(ROOT)["json"]),
    output:
        report(str(ROOT / "report.html"), category="Summary"),
    log:
        str(LOGS / "report.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        specs=PAPER_ITEMS,
        preset=PRESET,
        code=source_hash("experiments/paper"),
    script:
        "../workflow_scripts/write_report.py"


rule write_document:
    """The LaTeX file of `document`, without its PDF."""
    localrule: True
    input:
        files_of(PAPER_ITEMS),
        ledger=str(ledger_files(ROOT)["json"]),
    output:
        str(ROOT / "document.tex"),
    log:
        str(LOGS / "write_document.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        names=list(PAPER_ITEMS),
        preset=PRESET,
        code=source_hash("experiments/paper"),
    script:
        "../workflow_scripts/write_document.py"


# A rule of its own, so that the LaTeX file stays if it cannot be compiled.
rule document:
    """Every table and figure in one LaTeX file, and its PDF where LaTeX is installed."""
    localrule: True
    input:
        rules.write_document.output,
    output:
        [str(ROOT / "document.pdf")] if shutil.which("pdflatex") else [],
    log:
        str(LOGS / "document.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    script:
        "../workflow_scripts/compile_document.py"


for target in sorted({"beyond", *marked_beyond("paper").values(), *marked_beyond("experiments").values()}):

    rule:
        """Experiments that `all` leaves out."""
        name:
            target
        input:
            files_of([name for name, own in marked_beyond("paper").items() if own == target]),
            record_files({name: PLAN.experiments[name] for name, own in marked_beyond("experiments").items() if own == target}),
