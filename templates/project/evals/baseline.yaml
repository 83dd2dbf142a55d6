# `harnessie eval` plays each scenario through the engine with a scripted model, in a temporary folder.
# Add one for each guarantee that you rely on.
scenarios:
  - id: praise_is_not_a_verdict
    kind: verdict
    report: Looks right to me.
    expect_passed: false

  - id: no_write_before_consent
    kind: loop
    consent: true
    script:
      - { tool: write_file, args: { path: early.txt, content: too soon } }
      - { tool: task_complete, args: { report: Tried. } }
    expect_file_absent: early.txt
    expect_refusal: { error: consent_required }

  # One queue answers every role in turn: planner, worker, verifier, planner.
  - id: verified_work_passes
    kind: workflow
    script:
      - { tool: task_complete, args: { report: Write hello.txt. } }
      - { tool: accept_task }
      - { tool: write_file, args: { path: hello.txt, content: hello } }
      - { tool: task_complete, args: { report: Wrote hello.txt. } }
      - { tool: task_complete, args: { report: '{"passed": true, "reasons": "the file is there"}' } }
      - { tool: task_complete, args: { report: All done. } }
    expect_statuses: [passed, passed, passed]
    expect_file: { path: hello.txt, contains: hello }
