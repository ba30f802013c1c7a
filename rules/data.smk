rule download_file:
    localrule: True
    output:
        str(DOWNLOADS / "{file}"),
    log:
        str(Path("results") / "download_logs" / "{file}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("download"),
    params:
        damage=lambda wildcards: damage_mark(DOWNLOADS / wildcards.file),
        source=untracked(download_of),
        retrying=untracked(lambda _: SETTINGS["downloads"]),
    script:
        "../workflow_scripts/download_file.py"


rule download_model:
    localrule: True
    output:
        directory(str(DOWNLOADS / "models" / "{model}")),
    log:
        str(Path("results") / "download_logs" / "models" / "{model}.log"),
    wildcard_constraints:
        model=r"[^/]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("download"),
    params:
        damage=lambda wildcards: damage_mark(DOWNLOADS / "models" / wildcards.model),
    script:
        "../workflow_scripts/download_model.py"


ruleorder: download_model > download_file


rule prepare_data:
    input:
        lambda wildcards: [str(path) for path in raw_files(wildcards.source).values()],
        lambda wildcards: [str(path) for path in model_copies(wildcards.source)],
    output:
        str(LAYOUT.data("{source}")),
    log:
        str(LOGS / "data" / "{source}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("data"),
    params:
        fingerprint=lambda wildcards: PLAN.data_fingerprint(wildcards.source),
        title=lambda wildcards: SETTINGS["datasets"][wildcards.source]["title"],
        damage=lambda wildcards: damage_mark(LAYOUT.data(wildcards.source)),
        version=lambda wildcards: table_version(wildcards.source),
        spec=untracked(spec_to_prepare),
        files=untracked(lambda wildcards: raw_files(wildcards.source)),
    script:
        "../workflow_scripts/prepare_data.py"
