name: Weekly
on:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"
permissions:
  contents: read

jobs:
  slow:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: bash action/sandbox.sh
      - run: ./run hosts
      - if: always()
        run: ./run tests -m 'thorough or installs'
