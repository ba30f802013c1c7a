# Drawing takes seconds, less than a place in a cluster's queue costs, so these rules are local.
for batch in item_batches(SETTINGS["paper"]):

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
            code=source_hash("experiments/paper"),
            preset=PRESET,
            home=untracked(lambda _: HOME),
        script:
            "../workflow_scripts/draw_items.py"


rule report:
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
