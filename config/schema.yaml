$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  preset: {type: string, description: "demo, pilot, laptop or thesis."}
  without: {$ref: "#/$defs/names", description: "Data sets to leave out."}
  only: {$ref: "#/$defs/names", description: "Run only these experiments."}
  also:
    {type: object, additionalProperties: {$ref: "#/$defs/names"},
     description: "For each experiment, data sets to add to it and to its tables."}
  stand_ins:
    {type: object, additionalProperties: {$ref: "#/$defs/name"},
     description: "For each data set, another to read in its place. Every output then names it."}
  starts: {type: [string, "null"], description: "A folder of stored starting models."}
  measure_revisions:
    {type: object, additionalProperties: {$ref: "#/$defs/revision"},
     description: "The revision of each measure, by name."}
  default_experiment:
    {$ref: "#/properties/experiments/additionalProperties",
     description: "The experiment that gets an estimator which no other names."}
  items: {$ref: "#/$defs/names", description: "What the target figures redraws: tables, figures, ledger or document."}
  style:
    description: "How figures look."
    type: object
    additionalProperties: false
    properties:
      titles: {type: boolean, description: "Whether a figure carries its heading."}
      footnotes: {type: boolean, description: "Whether it carries the line about its scale; by default, as titles."}
      rc: {type: object, description: "Settings of matplotlib, such as font.family, font.size and figure.figsize."}
  device: {enum: [auto, cpu, cuda], description: "Where networks train: auto, cpu or cuda."}
  downloads:
    description: "How files are fetched."
    type: object
    additionalProperties: false
    properties:
      attempts:
        {$ref: "#/$defs/positive",
         description: "The rounds over a file's URLs. One that refuses for good, as by a 404, is dropped."}
      pause: {type: number, minimum: 0, description: "Seconds before the second round; the wait then doubles."}
  largest_memory: {$ref: "#/$defs/positive", description: "The most megabytes that a retried job asks for."}
  longest_runtime: {$ref: "#/$defs/positive", description: "The most minutes that a retried job gets on a cluster."}
  stages:
    description: "The pipeline's rules, by name."
    type: object
    propertyNames: {enum: [download, data, features, constraints, pretrain, train, postprocess, cardinality, paper]}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        job_for_each:
          {type: array, items: {enum: [view, knowledge, count, set, seed]},
           description: "Which steps get jobs of their own; the others share one."}
        threads:
          {type: integer, minimum: 1,
           description: "The threads of a job that runs methods, at most --cores. One if absent."}
        resources:
          description: "Snakemake resources, such as mem_mb, runtime, gpu and slurm_partition."
          type: object
          properties: {runtime: {$ref: "#/$defs/positive"}, gpu: {type: integer, minimum: 0}}
          additionalProperties: {type: [integer, string]}
  costs:
    description: "What the estimate assumes. It changes no run."
    type: object
    additionalProperties: false
    properties:
      job_seconds: &amount {type: number, minimum: 0}
      draw_seconds: *amount
      paper_mb: *amount
      unset_epochs: {$ref: "#/$defs/positive", description: "The epochs of a network that chooses its own."}
      run_seconds: {type: object, additionalProperties: *amount, description: "By method, for each 10,000 rows."}
      clause_seconds: {type: object, additionalProperties: *amount, description: "For compiling one clause."}
      points:
        {type: object, additionalProperties: {$ref: "#/$defs/positive"},
         description: "The rows that a constraint of each kind names."}
      datasets:
        description: "The rows and features of each data set. Add your own here."
        type: object
        additionalProperties:
          type: object
          additionalProperties: false
          required: [rows, features]
          properties:
            rows: {$ref: "#/$defs/positive"}
            features: {$ref: "#/$defs/positive"}
            download_mb: *amount
            seconds: *amount
  datasets:
    description: "The data sets, by name."
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [loader, title]
      properties:
        loader:
          {$ref: "#/$defs/name",
           description: "A module of knowclust.experiments.datasets; `table` reads your own file."}
        title: {type: string, description: "Its name in tables."}
        options: {type: object, description: "The loader's arguments."}
        revision: {$ref: "#/$defs/revision", description: "Raise it when an edit of the loader changes the data."}
        path: {type: string, description: "Your own file: under KNOWCLUST_DATA, or else from the working directory."}
        files: {$ref: "#/$defs/files", description: "The raw files, by their paths under KNOWCLUST_DATA."}
  methods:
    description: "The methods, by name."
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: {$ref: "#/$defs/name", description: "Another entry, whose keys this one inherits."}
        label:
          {type: string,
           description: "Its name in tables. Methods that share one get their differing settings added to it."}
        job:
          {$ref: "#/$defs/name",
           description: "Entries that name the same job share one process. None of them may start from another."}
        stage: {enum: [pretrain, train, postprocess, cardinality], description: "The rule that runs it."}
        runner: {$ref: "#/$defs/name", description: "A module of knowclust.experiments.runners; by default fit, for an estimator."}
        estimator:
          {type: string,
           description: "An importable class, one of ours such as GraphLK, or a function that returns an estimator or a Pipeline."}
        revision:
          {$ref: "#/$defs/revision",
           description: "Raise it to run the method again, as after an edit of knowclust. It also reaches the entries that extend this one."}
        sweep:
          {type: object, propertyNames: {$ref: "#/$defs/name"}, additionalProperties: {type: array, minItems: 1},
           description: "For each parameter, the values to try. Every combination gets a row."}
        unconstrained:
          {type: boolean,
           description: "It takes no knowledge, so it runs once for each seed and not for each set."}
        start:
          {type: [string, "null"],
           description: "The method that it starts from; by default, its run of seed 0 without knowledge."}
        start_shares:
          {type: array, items: {enum: [knowledge, seed]},
           description: "What the starting run has in common with this one: knowledge, seed or both."}
        init_from: {type: [string, "null"], description: "An array of its start, such as centres, that the estimator gets as init."}
        time_limit:
          {type: [number, "null"], exclusiveMinimum: 0,
           description: "The seconds after which one of its runs is stopped and counts as failed. Changing it repeats no finished run."}
        keep: {type: boolean, description: "Store the model and its outputs, for others to start from."}
        measures:
          {$ref: "#/$defs/functions",
           description: "Your functions, such as my_module.purity, or modules of knowclust.experiments.measures."}
        settings: {type: object, description: "The estimator's arguments."}
        settings_for:
          {type: object, additionalProperties: {type: object},
           description: "Arguments for one data set, by its name."}
  knowledge:
    description: "The kinds of constraint set, by name."
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: {$ref: "#/$defs/name", description: "Another entry, whose keys this one inherits."}
        generator:
          {$ref: "#/$defs/function",
           description: "Your function, such as my_module.pairs, or a module of knowclust.experiments.generators."}
        job: {$ref: "#/$defs/name", description: "Entries that name the same job share one process."}
        start: {type: [string, "null"], description: "The method whose run the generator may look at."}
        revision: {$ref: "#/$defs/revision", description: "Raise it when an edit of the generator changes the sets."}
        fixed: {type: boolean, description: "There is one set only."}
        measures: {$ref: "#/$defs/functions", description: "What to measure in the runs that get it."}
        settings: {type: object, description: "The generator's arguments."}
        settings_for:
          {type: object, additionalProperties: {type: object},
           description: "Arguments for one data set, by its name."}
  experiments:
    description: "The grids of runs, by name."
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [datasets, methods]
      properties:
        datasets: {$ref: "#/$defs/names", description: "The data sets."}
        title: {type: string, description: "The title of its table and figure."}
        methods: {type: array, items: {$ref: "#/$defs/method"}, description: "The methods."}
        rows: {type: [integer, "null"], minimum: 1, description: "Use only the first rows."}
        knowledge:
          {type: object, additionalProperties: {type: array, items: {type: integer, minimum: 0}},
           description: "For each kind of knowledge, its counts."}
        sets: {$ref: "#/$defs/positive", description: "The constraint sets at each count."}
        seeds: {$ref: "#/$defs/positive", description: "The seeds for each set."}
        baseline:
          {$ref: "#/$defs/method",
           description: "A method, one setting of a sweep, or another experiment that has one method."}
        beyond:
          {$ref: "#/$defs/beyond",
           description: "Leave it out of the default target. A name gives it a target of its own."}
  layouts:
    description: "Scripts with some of their options, by the name that a table or figure gives as its script."
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [script]
      properties:
        script: {$ref: "#/$defs/name", description: "A module of workflow_scripts/paper, such as table or curves."}
        options: {type: object, description: "Its arguments. Those of table are rows, metrics, tested and count_title."}
  paper:
    description: "The tables and figures, by target name."
    type: object
    propertyNames: {pattern: "^(table|figure)_[A-Za-z0-9_]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [script, title, reads, datasets]
      properties:
        script: {$ref: "#/$defs/name", description: "A module of workflow_scripts/paper, or a layout."}
        title: {type: string, description: "Its heading."}
        reads: {$ref: "#/$defs/names", description: "The experiments whose records it shows."}
        beyond: {$ref: "#/$defs/beyond", description: "As for an experiment."}
        datasets: {$ref: "#/$defs/names", description: "The data sets that it shows."}
        sets: {$ref: "#/$defs/positive", description: "How many constraint sets it shows, from set 0 on; by default all."}
        options: {type: object, description: "The script's arguments."}
$defs:
  # Names become parts of file names, which dots separate.
  name: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_]*$"}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  function: {type: string, pattern: '^\w+(\.\w+)*$'}
  functions: {type: array, items: {$ref: "#/$defs/function"}}
  method: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_-]*$"} # may pick one setting of a sweep
  beyond: {anyOf: [{type: boolean}, {$ref: "#/$defs/name"}]} # a name is that of a target of its own
  revision: {type: integer, minimum: 0}
  positive: {type: integer, minimum: 1}
  section: {type: object, propertyNames: {$ref: "#/$defs/name"}}
  files:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        urls: {type: array, items: {type: string}, description: "Addresses, in the order to try."}
        sha256: {type: string, description: "The file's checksum."}
        sha256_decompressed: {type: string, description: "The checksum of a gz file's content."}
        md5: {type: string, description: "The same, where only this one is published."}
        documents:
          {$ref: "#/$defs/positive",
           description: "The number of RCV1 documents in a gz file that has no checksum."}
        instead:
          {$ref: "#/$defs/files",
           description: "Files, with their own checks, that may take this one's place in KNOWCLUST_DATA."}
        for_each:
          {type: object, additionalProperties: {type: array, items: {type: [string, integer]}},
           description: "Values for the braces in its path and URLs; every combination is a file."}
