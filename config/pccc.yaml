# The benchmark of PCCC (Baumann and Hochbaum): the target `pccc`, which `all` leaves out. See docs/benchmarks.md.

datasets:
  pccc_col1:
    loader: pccc_tables
    title: PCCC's tables
    options:
      checksums: # of each table's numbers and pairs, as those of the files are not known
        breast_cancer: "91b0a993bb1b2538"
        bupa: "9605bebbc784d1c1"
        circles: "a705aa203889b178"
        hayes-roth: "6b7837ddb778b906"
        heart: "3b181c71ff013e72"
        ionosphere: "a0bdedcebcc8ef55"
        led7digit: "9552328e67a586f4"
        monk-2: "705be67971432935"
        moons: "a585d218c4e6823c"
        movement_libras: "326dd64de860cd2b"
        saheart: "5b3bddbdfbebd7e3"
        sonar: "58be840fd89061da"
        spiral: "a5a996b3847bbc88"
        tae: "50393492965389bd"
    files: # breast_cancer's table comes with scikit-learn
      pccc/tables/{table}.zip:
        for_each: {table: [bupa, hayes-roth, heart, ionosphere, led7digit, monk-2, movement_libras, saheart, sonar, tae]}
        urls: ["https://sci2s.ugr.es/keel/dataset/data/classification/{table}.zip"]
        instead: &table_copy {"pccc/tables/{table}.csv": {}}
      pccc/tables/{table}.txt:
        for_each: {table: [circles, moons, spiral]}
        urls: ["https://raw.githubusercontent.com/GermangUgr/DILS_CC/master/ToyDatasets/{table}_toydataset.txt"]
        instead: *table_copy
      pccc/pairs/{table}-{percent}.txt:
        for_each:
          table:
            [breast_cancer, bupa, circles, hayes-roth, heart, ionosphere, led7digit, monk-2, moons, movement_libras,
             saheart, sonar, spiral, tae]
          percent: [5, 10, 15, 20]
        urls:
          - https://raw.githubusercontent.com/INFORMSJoC/2023.0419/d20f2a9c747f69e845e727472815222365827505/data/raw%20data/COL1/constraint%20sets/{table}(0.{percent:02}).txt
        instead: {"pccc/pairs/{table}-{percent}.csv": {}}
  pccc_col3:
    loader: pccc_blobs
    title: PCCC's blobs
    options: {rows: [500, 1000, 2000, 5000], clusters: [2, 5, 10, 20, 50, 100], seed: 24}
  small_blobs:
    loader: pccc_blobs
    title: Small blobs
    options: {rows: [100], clusters: [3, 4], seed: 24}

methods:
  constrained_kmeans: {estimator: ConstrainedKMeans}

knowledge:
  pccc_pairs: {generator: pccc_pairs, settings: {seed: 24}}

# A count is a percentage, and a set is an instance.
experiments:
  pccc_tables:
    beyond: pccc
    datasets: [pccc_col1]
    methods: [auto, constrained_kmeans]
    knowledge: {pccc_pairs: [5, 10, 15, 20]}
    sets: 14
  pccc_blobs:
    beyond: pccc
    datasets: [pccc_col3]
    methods: [constrained_kmeans]
    knowledge: {pccc_pairs: [5]}
    sets: 24

paper:
  table_pccc: &pccc
    beyond: pccc
    script: pccc_table
    title: The PCCC benchmark
    reads: [pccc_tables, pccc_blobs]
    datasets: [pccc_col1, pccc_col3]
    options: &credited
      published_in: table_pccc
      remark: >-
        At p%, there are as many pairs as p% of the rows have among themselves. The published numbers are Baumann and
        Hochbaum's (INFORMS Journal on Computing), from Gurobi on their machine, so the times are not like for like.
  table_pccc_instances: {<<: *pccc, title: "The PCCC benchmark, by instance", options: {<<: *credited, by_instance: true}}
  figure_pccc: {<<: *pccc, script: pccc_figure}
