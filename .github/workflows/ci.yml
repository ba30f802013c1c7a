name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # As root on Debian, so that .ci/run can install Slurm; the test's network namespace needs the privileges.
    container:
      image: python:3.11-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # It puts micromamba on the PATH, with which .ci/run installs conda.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: .ci/run
