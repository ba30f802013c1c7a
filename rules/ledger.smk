try:
    CLAIMED = read_claims(CLAIMS).sides()
    CLAIMED_RUNS = PLAN.runs(sorted({side.experiment for side in CLAIMED}), {side.dataset for side in CLAIMED})
except ValueError as error:
    raise WorkflowError(str(error)) from None


rule ledger:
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
