# harnessie run workflows/build-and-verify.yaml --goal "what you want done"
schema_version: 1
name: build-and-verify
description: Plan a change, make it, have it checked and judged, then sum it up.

phases:
  - name: plan
    agent: orchestrator
    task_class: plan
    max_steps: 30
    task: |
      Read the workspace and write a plan for this goal. The plan is your report.

      {goal}

  - name: implement
    agent: implementer
    task_class: implement
    max_steps: 120
    # The first result of this definition is staged until you approve it. Remove this line to skip that.
    phase_type: artifact-builder
    # Commands have no network. Install dependencies beforehand, or put `allow_network: true` in place of phase_type.
    task: |
      Carry out this goal in the workspace.

      ## Goal

      {goal}

      ## Suggested plan

      {plan}
    verify:
      max_attempts: 4
      # To keep the worker from changing or adding the files that judge it, even when a goal needs that:
      # protect: ["tests/acceptance/*"]
      # Checks run in the sandbox, from workspace/, and each must exit 0.
      # No test command was found, so there is no check and only the verifier judges the work. To add one:
      # checks:
      #   - name: tests
      #     command: npm test
      verifier: code-verifier
      task_class: verify
      # The verifier answers each item, and all must be met.
      criteria: |
        - The workspace does everything that the goal asks, in general and not only for the inputs of the tests.
        - Changed behaviour is covered by a test, unless the project has no tests or no behaviour changed.
        - No test, test command or test setting was removed or weakened, unless the goal requires it.
        - The change breaks no existing behaviour and holds nothing unrelated to the goal.

  - name: integrate
    agent: orchestrator
    task_class: integrate
    max_steps: 15
    task: |
      Sum up this work for the operator: the outcome, what changed, the evidence and what remains open.

      ## Goal

      {goal}

      ## The implementer's report

      {implement}
