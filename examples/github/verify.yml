# Copy to .github/workflows/, and set the repository variables HARNESSIE_REPOSITORY (owner/name) and HARNESSIE_REF.
name: Verify
on:
  pull_request:
    types: [opened, edited, synchronize, reopened]
permissions:
  contents: read
jobs:
  verify:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.HARNESSIE_REPOSITORY }}
          ref: ${{ vars.HARNESSIE_REF }}
          path: harnessie
          persist-credentials: false
      # A pull request is checked out as a merge commit, whose first parent is the base, so two commits are enough.
      # To judge its head commit in place of that merge, use fetch-depth: 0 and give the base branch's name as base.
      - uses: actions/checkout@v5
        with:
          path: change
          fetch-depth: 2
          persist-credentials: false
      - run: npm ci --ignore-scripts
        working-directory: change
      - uses: ./harnessie
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          workspace: change
          base: HEAD^1
          description: ${{ github.event.pull_request.body }}
          review: true
