rule download_file:
    localrule: True
    output:
        str(DOWNLOADS / "{file}"),
    log:
        str(placed("results/download_logs") / "{file}.log"),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("download"),
    params:
        version="",  # with any other parameters, Snakemake would fetch the files that users have again
        source=untracked(download_of),
        retrying=untracked(lambda _: SETTINGS["downloads"]),
    script:
        "../workflow_scripts/download_file.py"


rule download_model:
    localrule: True
    output:
        directory(str(DOWNLOADS / "models" / "{model}")),
    log:
        str(placed("results/download_logs") / "models" / "{model}.log"),
    wildcard_constraints:
        model=r"[^/]+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("download"),
    params:
        version="",  # as above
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
    benchmark:
        str(BENCHMARKS / "data" / "{source}.tsv")
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **resources_of("data"),
    params:
        fingerprint=lambda wildcards: PLAN.data_fingerprint(wildcards.source),
        title=lambda wildcards: SETTINGS["datasets"][wildcards.source]["title"],
        version=lambda wildcards: table_version(wildcards.source),
        spec=untracked(spec_to_prepare),
        files=untracked(lambda wildcards: raw_files(wildcards.source)),
    script:
        "../workflow_scripts/prepare_data.py"


# It runs only if an experiment is given such a data set, as config/features.yaml does.
use rule prepare_data as extract_features with:
    wildcard_constraints:
        source="|".join(name for name, spec in SETTINGS["datasets"].items() if spec["loader"] == "cifar10_features"),
    resources:
        **resources_of("features"),


ruleorder: extract_features > prepare_data
