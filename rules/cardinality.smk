use rule pretrain as cardinality with:
    input:
        inputs_of("cardinality"),
    output:
        records=str(LAYOUT.records("cardinality", "{job}")),
        states=directory(str(LAYOUT.states("cardinality", "{job}"))),
    log:
        str(LOGS / "cardinality" / "{job}.log"),
    threads: threads_of("cardinality")
    resources:
        **resources_of("cardinality"),
    params:
        **job_of("cardinality"),
