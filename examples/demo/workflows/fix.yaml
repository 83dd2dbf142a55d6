schema_version: 1
name: fix
description: Plan a bug fix, make it, and have it tested and judged.

phases:
  - name: plan
    agent: orchestrator
    task: |
      Find the cause and plan a fix: {goal}

  - name: implement
    agent: implementer
    task: |
      {goal}

      The plan: {plan}
    verify:
      max_attempts: 4
      checks:
        - name: tests
          command: node --test
      verifier: code-verifier
      criteria: |
        - The shares add up to the total for any bill, not only the tested ones.
        - No two shares differ by more than one cent.
        - Only the source changed, and the tests are as they were.
