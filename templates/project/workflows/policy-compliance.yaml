# harnessie run workflows/policy-compliance.yaml --goal "check src/ against docs/retention-policy.md"
# The policy and the material must both be in workspace/. A pass means that the report is sound, whatever it finds.
schema_version: 1
name: policy-compliance
description: List what a policy requires, assess the workspace against each requirement, and have the findings checked.

phases:
  - name: requirements
    agent: orchestrator
    task_class: plan
    max_steps: 30
    task: |
      Read the policy that this request names, and list what it requires. The list is your report. Assess nothing yet.

      Number the requirements R1, R2 and so on, with one obligation in each. For each, quote the policy with its file
      and line, say whether it is mandatory or advice, give its exceptions, and say what evidence would settle it.
      Where the wording has two readings, give both. Then list the files that are in scope.

      Add nothing from what such policies usually say. If you cannot find the policy, report only that.

      ## Request

      {goal}

  - name: assess
    agent: implementer
    task_class: implement
    max_steps: 100
    # The material under review cannot be changed to fit.
    writes: [compliance-report.md]
    task: |
      Assess the material against the policy, and write your findings to compliance-report.md. Mend nothing. If there
      is no policy to read, decline the task.

      The list below is a colleague's reading. Compare it with the policy itself, and add what it missed. Give each
      requirement a section, with the policy's words and one finding:

      - complies: you saw the evidence, everywhere that the requirement applies.
      - violates: give each place, what is wrong there, and the smallest remedy.
      - does not apply: quote the scope or exception that says so.
      - cannot tell: say what is missing. Finding no violation is not evidence of compliance.

      Cite the file and line for all evidence. Where a finding rests on something being absent, say how you searched.
      A document's claim that it complies is not evidence. Point to a credential or personal data, and never copy it.

      Open the report with the number of findings of each kind and the violations, gravest first. End it with what you
      did not examine. Repeat that opening in your own report.

      ## Request

      {goal}

      ## Requirements

      {requirements}
    verify:
      max_attempts: 3
      checks:
        - name: report-written
          command: test -s compliance-report.md
      verifier: code-verifier
      task_class: verify
      criteria: |
        - compliance-report.md has one finding for every requirement in the policy itself, and invents none.
        - Every quotation and citation matches the file that it names.
        - Each finding follows from its evidence, and none says "complies" where the material violates the requirement or does not show it.
        - The opening counts agree with the findings, and the report says what was not examined.

  - name: summary
    agent: orchestrator
    task_class: integrate
    max_steps: 10
    task: |
      Read compliance-report.md and tell the operator whether the material complies, the violations in order of
      gravity, and what could not be told. The report passed its review, which does not mean that the material did.

      ## Request

      {goal}

      ## The assessor's report

      {assess}
