name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  script:
    name: ${{ matrix.script }}
    runs-on: ubuntu-latest
    # Debian has LLVM 22 in apt, and the scripts install it from there.
    container: rust:1.95-bookworm
    strategy:
      fail-fast: false
      matrix:
        script: [ci/test, ci/dialects]
    steps:
      - uses: actions/checkout@v4
      - run: ${{ matrix.script }}
