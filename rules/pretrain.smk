# The other stages that run methods inherit from this rule.
rule pretrain:
    input:
        inputs_of("pretrain"),
    output:
        records=str(LAYOUT.records("pretrain", "{job}")),
        states=directory(str(LAYOUT.states("pretrain", "{job}"))),
    log:
        str(LOGS / "pretrain" / "{job}.log"),
    conda:
        ENVIRONMENT
    threads: threads_of("pretrain")
    resources:
        **resources_of("pretrain"),
    params:
        **job_of("pretrain"),
    script:
        "../workflow_scripts/run_methods.py"
