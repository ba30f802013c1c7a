usage:
  mandatory-flags:
    desc: >-
      Install the package first (`make setup`, or envs/environment.yaml and then `pip install --no-deps .`), since the
      Snakefile imports it. Choose a preset: demo runs offline in minutes; pilot, laptop and thesis use the real data.
    flags: --config preset=demo
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
  report: true
