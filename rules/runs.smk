rule constraints:
    input:
        inputs_of("constraints"),
    output:
        directory(str(LAYOUT.states("constraints", "{job}"))),
    log:
        str(LOGS / "constraints" / "{job}.log"),
    benchmark:
        str(BENCHMARKS / "constraints" / "{job}.tsv")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("constraints"),
    params:
        **job_of("constraints"),
    script:
        "../workflow_scripts/draw_constraints.py"


for stage in ("pretrain", "train", "postprocess", "cardinality"):

    rule:
        name:
            stage
        input:
            inputs_of(stage),
        output:
            records=str(LAYOUT.records(stage, "{job}")),
            states=directory(str(LAYOUT.states(stage, "{job}"))),
        log:
            str(LOGS / stage / "{job}.log"),
        benchmark:
            str(BENCHMARKS / stage / "{job}.tsv")
        conda:
            ENVIRONMENT
        threads: threads_of(stage)
        resources:
            **resources_of(stage),
        params:
            **retrying_job_of(stage),
        script:
            "../workflow_scripts/run_methods.py"


# Any one run as a target: snakemake --cores 1 results/demo/runs/mnist.idec.seed0.jsonl
# Only that run and those that it starts from are made. A later job takes them up.
rule one_run:
    localrule: True
    input:
        records_of_run,
    output:
        str(ROOT / "runs" / "{run}.jsonl"),
    log:
        str(LOGS / "runs" / "{run}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("paper"),
    shell:
        "cp {input:q} {output:q} 2> {log:q}"


rule list_runs:
    """Print the target of each single run."""
    localrule: True
    log:
        str(LOGS / "list_runs.log"),
    conda:
        ENVIRONMENT
    params:
        targets=untracked(lambda _: [ROOT / "runs" / f"{name}.jsonl" for name, step in PLAN.steps.items() if isinstance(step, Run)]),
    script:
        "../workflow_scripts/list_runs.py"
