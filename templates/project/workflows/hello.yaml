# The smallest run: it reads, and changes nothing. On the mock it plays config/mock-script.yaml.
# With a real model in config/models.yaml, it is a cheap way to see that the model can use tools.
schema_version: 1
name: hello
description: List the workspace and say what is in it.

phases:
  - name: hello
    agent: orchestrator
    max_steps: 6
    task: List the files in the workspace, then report in one sentence what it holds.
