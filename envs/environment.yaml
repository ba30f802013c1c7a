# All that knowclust needs. Add the project itself with: pip install --no-deps .
name: knowclust
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - faiss-cpu # used on Linux alone
  - filelock
  - jinja2
  - jsonschema
  - lark
  - lazy-loader
  - matplotlib-base
  - numba>=0.68,<0.69
  - numpy>=2
  - openpyxl
  - pandas>=3.1
  - pillow
  - pooch>=1.8
  - pyarrow>=25
  - pytorch>=2.10
  - pyyaml
  - requests
  - scikit-learn>=1.6
  - scipy>=1.13
  - seaborn-base
  - tabulate
  - tqdm
  - urllib3>=2
  - pip
  - pip:
      - chardet>=7.4.1
      - highspy>=1.16.1
      - pulp>=3.3.2,<3.4
      - pysdd
      - snakemake[reports]>=9.27
      - snakemake-executor-plugin-slurm>=2
