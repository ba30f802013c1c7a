use rule pretrain as train with:
    input:
        inputs_of("train"),
    output:
        records=str(LAYOUT.records("train", "{job}")),
        states=directory(str(LAYOUT.states("train", "{job}"))),
    log:
        str(LOGS / "train" / "{job}.log"),
    threads: threads_of("train")
    resources:
        **resources_of("train"),
    params:
        **job_of("train"),
