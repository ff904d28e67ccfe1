name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # GitHub sets CI, under which a test that lacks a program fails instead of skipping.
      - name: Install the programs that tests drive
        if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq tmux zsh fish
      - name: Install the programs that tests drive
        if: runner.os == 'macOS'
        run: brew install tmux fish
      - run: scripts/lint
        if: runner.os == 'Linux'
      - run: scripts/test
