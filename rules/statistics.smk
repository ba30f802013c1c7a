rule statistics:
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
