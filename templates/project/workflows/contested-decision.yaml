# A panel answers a question from what it reads in workspace/. Unless all of it recommends the same thing and nobody
# objects, the run halts with a decision record for you to arbitrate. Give the question as the goal, options included.
schema_version: 1
name: contested-decision
description: Put a question to a panel, and keep its dissent for a person to decide.

phases:
  - name: decide
    mode: adversarial
    # The positions count as independent only when config/models.yaml routes their classes to different providers.
    positions:
      - { agent: implementer, task_class: plan }
      - { agent: implementer, task_class: verify }
    rebuttal_rounds: 1
    arbitration: convergence  # human halts even when the panel agrees
    task: |
      {goal}

      Nothing is to be built yet. Ground your answer in this project and name the files that support it. Weigh what
      each way costs to build, to run and to undo, and give the strongest argument against your own answer.

  - name: summarise
    agent: orchestrator
    task_class: integrate
    task: |
      Write a short note for someone who must act on this decision. State the decision with every condition attached
      to it, the dissent that remains, and the first steps. The question is settled: do not reopen it.

      The question: {goal}

      The outcome: {decide}
