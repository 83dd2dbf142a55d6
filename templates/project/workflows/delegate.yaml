# The orchestrator splits the goal into packets. Each is built in its own copy and gated, and the merged result lands
# in workspace/ only after it passes the gate below.
schema_version: 1
name: delegate
description: Split a goal into packets, build them at once, and verify the merged result.

phases:
  - name: deliver
    mode: delegate
    task_class: plan
    max_steps: 100
    review_plan: false  # true halts at each plan until `harnessie approve-plan`
    task: |
      {goal}
    verify:
      max_attempts: 4
      verifier: code-verifier
      # Without a check, only the verifier judges the result. Name your test command:
      # checks:
      #   - name: tests
      #     command: npm test
