# These rules have no inputs, so that they cannot start any download or training.


rule record:
    """Copy the finished runs' records into data/recorded/."""
    localrule: True
    log:
        str(LOGS / "record.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        **reading(PLAN.experiments),
        folder=RECORDED / PRESET,
    script:
        "../workflow_scripts/keep_records.py"


rule store_starts:
    """Copy the networks that other runs start from into data/starts/."""
    localrule: True
    log:
        str(LOGS / "store_starts.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        starts=untracked(lambda _: [step.start for step in PLAN.steps.values() if step.start and not step.start.draw]),
        layout=untracked(lambda _: LAYOUT),
        folder=placed(f"data/starts/{PRESET}"),
    script:
        "../workflow_scripts/store_starts.py"


rule figures:
    """Redraw figures/ from data/recorded/."""
    localrule: True
    log:
        str(placed("results") / "figures.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        specs=SETTINGS["paper"],
        chosen=SETTINGS["items"],
        style=SETTINGS["style"],
        recorded=RECORDED,
        folder=placed("figures"),
        home=HOME,
        claims=CLAIMS,
        baselines=[name for name, spec in SETTINGS["experiments"].items() if not {"knowledge", "beyond"} & set(spec)],
        unavailable=PLAN.unsupplied,
    script:
        "../workflow_scripts/draw_recorded.py"


rule estimate:
    """Print what the preset costs."""
    localrule: True
    log:
        str(LOGS / "estimate.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    params:
        plan=untracked(lambda _: PAPERS_PLAN),
        settings=untracked(lambda _: SETTINGS),
        layout=untracked(lambda _: LAYOUT),
        n_paper_jobs=len(item_batches(PAPER_ITEMS)) + 3,  # the ledger, the report and the statistics
    script:
        "../workflow_scripts/estimate.py"
