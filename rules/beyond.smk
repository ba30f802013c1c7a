for target in sorted({"beyond", *marked_beyond("paper").values(), *marked_beyond("experiments").values()}):

    rule:
        name:
            target
        input:
            files_of([name for name, own in marked_beyond("paper").items() if own == target]),
            record_files({name: PLAN.experiments[name] for name, own in marked_beyond("experiments").items() if own == target}),


# It runs only if an experiment is given such a data set, as config/features.yaml does.
use rule prepare_data as extract_features with:
    wildcard_constraints:
        source="|".join(name for name, spec in SETTINGS["datasets"].items() if spec["loader"] == "cifar10_features"),
    resources:
        **resources_of("features"),


ruleorder: extract_features > prepare_data
