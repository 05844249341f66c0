name: CI
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gates:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: bash action/sandbox.sh
      - run: .ci/run

  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: hookproof
        uses: ./
        with:
          paths: |
            benchmarks/one-hook-plugin
            benchmarks/opencode-plugin
          strict: true
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: hookproof
          path: ${{ steps.hookproof.outputs.reports }}
