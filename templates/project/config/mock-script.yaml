# What the mock tier plays. It answers workflows/hello.yaml only, so it can pass no real work.
conversations:
  - when: { role: orchestrator, phase: hello }
    turns:
      - tool: list_files
        args: { path: . }
      - tool: task_complete
        args:
          report: >-
            Scripted reply: no model was called and no work was done. The project loads, and this run was recorded.
            For real work, choose a model in config/models.yaml, then run `harnessie doctor`.
