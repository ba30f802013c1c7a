$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  preset: {type: string}
  without: {$ref: "#/$defs/names"}
  only: {$ref: "#/$defs/names"}
  also: {type: object, additionalProperties: {$ref: "#/$defs/names"}}
  stand_ins: {type: object, additionalProperties: {$ref: "#/$defs/name"}}
  starts: {type: [string, "null"]}
  measure_revisions: {type: object, additionalProperties: {$ref: "#/$defs/revision"}}
  default_experiment: {$ref: "#/properties/experiments/additionalProperties"}
  device: {enum: [auto, cpu, cuda]}
  downloads:
    type: object
    additionalProperties: false
    properties:
      attempts: {$ref: "#/$defs/positive"}
      pause: {type: number, minimum: 0}
  longest_runtime: {$ref: "#/$defs/positive"}
  stages:
    type: object
    propertyNames: {enum: [download, data, features, constraints, pretrain, train, postprocess, cardinality, paper]}
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        job_for_each: {type: array, items: {enum: [view, knowledge, count, set, seed]}}
        resources:
          type: object
          properties: {runtime: {$ref: "#/$defs/positive"}, gpu: {type: integer, minimum: 0}}
          additionalProperties: {type: [integer, string]}
  costs:
    type: object
    additionalProperties: false
    properties:
      job_seconds: &amount {type: number, minimum: 0}
      draw_seconds: *amount
      paper_mb: *amount
      unset_epochs: {$ref: "#/$defs/positive"}
      run_seconds: {type: object, additionalProperties: *amount}
      clause_seconds: {type: object, additionalProperties: *amount}
      points: {type: object, additionalProperties: {$ref: "#/$defs/positive"}}
      datasets:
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
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [loader, title]
      properties:
        loader: {$ref: "#/$defs/name"}
        title: {type: string}
        options: {type: object}
        revision: {$ref: "#/$defs/revision"}
        path: {type: string}
        files: {$ref: "#/$defs/files"}
  methods:
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: {$ref: "#/$defs/name"}
        label: {type: string}
        job: {$ref: "#/$defs/name"}
        stage: {enum: [pretrain, train, postprocess, cardinality]}
        runner: {$ref: "#/$defs/name"}
        estimator: {type: string}
        revision: {$ref: "#/$defs/revision"}
        sweep: {type: object, propertyNames: {$ref: "#/$defs/name"}, additionalProperties: {type: array, minItems: 1}}
        unconstrained: {type: boolean}
        start: {type: [string, "null"]}
        start_shares: {type: array, items: {enum: [knowledge, seed]}}
        keep: {type: boolean}
        measures: {$ref: "#/$defs/names"}
        settings: {type: object}
        settings_for: {type: object, additionalProperties: {type: object}}
  knowledge:
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        extends: {$ref: "#/$defs/name"}
        generator: {$ref: "#/$defs/name"}
        job: {$ref: "#/$defs/name"}
        start: {type: [string, "null"]}
        revision: {$ref: "#/$defs/revision"}
        fixed: {type: boolean}
        measures: {$ref: "#/$defs/names"}
        settings: {type: object}
        settings_for: {type: object, additionalProperties: {type: object}}
  experiments:
    $ref: "#/$defs/section"
    additionalProperties:
      type: object
      additionalProperties: false
      required: [datasets, methods]
      properties:
        datasets: {$ref: "#/$defs/names"}
        title: {type: string}
        methods: {type: array, items: {$ref: "#/$defs/method"}}
        rows: {type: [integer, "null"], minimum: 1}
        knowledge: {type: object, additionalProperties: {type: array, items: {type: integer, minimum: 0}}}
        sets: {$ref: "#/$defs/positive"}
        seeds: {$ref: "#/$defs/positive"}
        baseline: {$ref: "#/$defs/method"}
        beyond: {$ref: "#/$defs/beyond"}
  paper:
    type: object
    propertyNames: {pattern: "^(table|figure)_[A-Za-z0-9_]+$"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [script, title, reads, datasets]
      properties:
        script: {$ref: "#/$defs/name"}
        title: {type: string}
        reads: {$ref: "#/$defs/names"}
        beyond: {$ref: "#/$defs/beyond"}
        datasets: {$ref: "#/$defs/names"}
        options: {type: object}
$defs:
  # Names become parts of file names, which dots separate.
  name: {type: string, pattern: "^[A-Za-z][A-Za-z0-9_]*$"}
  names: {type: array, items: {$ref: "#/$defs/name"}}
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
        urls: {type: array, items: {type: string}}
        sha256: {type: string}
        sha256_decompressed: {type: string}
        md5: {type: string}
        documents: {$ref: "#/$defs/positive"}
        instead: {$ref: "#/$defs/files"}
        for_each: {type: object, additionalProperties: {type: array, items: {type: [string, integer]}}}
