use rule pretrain as postprocess with:
    input:
        inputs_of("postprocess"),
    output:
        records=str(LAYOUT.records("postprocess", "{job}")),
        states=directory(str(LAYOUT.states("postprocess", "{job}"))),
    log:
        str(LOGS / "postprocess" / "{job}.log"),
    threads: threads_of("postprocess")
    resources:
        **resources_of("postprocess"),
    params:
        **job_of("postprocess"),
