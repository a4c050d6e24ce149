name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    # .ci/run installs Debian's chromium, as root. On the runner's own Ubuntu, that package is a snap.
    container:
      image: golang:1.26-bookworm
      # Specs wait for killed processes to vanish, which takes a first process that reaps orphans.
      options: --init --shm-size=1g
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # make compat and make browser build the releases from history.
        persist-credentials: false
    - uses: mamba-org/setup-micromamba@v2
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
    - name: Let git work in a checkout that the runner's user owns
      run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
    - name: Run all checks but the real-node suite and the providers' recordings
      run: .ci/run
      env:
        REQUIRE_FIXTURES: "" # The recordings belong to other projects, and are not in this repository.
