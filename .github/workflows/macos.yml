# The sandbox's tests under the real Seatbelt. No Mac has run this yet.
name: macOS
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
permissions:
  contents: read
jobs:
  seatbelt:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    env:
      HARNESSIE_SANDBOX: seatbelt
      # A backend that fails its probe is otherwise skipped.
      TEST_BACKEND: seatbelt
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - run: npm ci --engine-strict --no-audit --no-fund
      - run: npm run setup && npx vitest run test/sandbox-files.test.ts test/sandbox-processes.test.ts
      - name: Run a goal from start to branch
        if: ${{ !cancelled() }}
        working-directory: ${{ runner.temp }}
        run: node "$GITHUB_WORKSPACE/dist/cli.js" demo
