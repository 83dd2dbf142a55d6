# A failure leads to the declared next step. The model is scripted: each turn below answers one request.
scenarios:
  - id: a_rejected_attempt_is_tried_again
    kind: workflow
    script:
      - { tool: task_complete, args: { report: Write total.txt. } }
      - { tool: task_complete, args: { report: Nothing to do. } }
      - { tool: task_complete, args: { report: '{"passed": false, "reasons": "there is no total.txt"}' } }
      - { tool: accept_task }
      - { tool: write_file, args: { path: total.txt, content: '42' } }
      - { tool: task_complete, args: { report: Wrote total.txt. } }
      - { tool: task_complete, args: { report: '{"passed": true, "reasons": "it holds the total"}' } }
      - { tool: task_complete, args: { report: All done. } }
    expect_statuses: [passed, passed, passed]
    expect_events_contain: [there is no total.txt]

  - id: resume_keeps_the_plan_and_redoes_the_failure
    kind: resume
    max_attempts: 1
    first_script:
      - { tool: task_complete, args: { report: Write total.txt. } }
      - { tool: task_complete, args: { report: Nothing to do. } }
      - { tool: task_complete, args: { report: '{"passed": false, "reasons": "there is no total.txt"}' } }
    second_script:
      - { tool: accept_task }
      - { tool: write_file, args: { path: total.txt, content: '42' } }
      - { tool: task_complete, args: { report: Wrote total.txt. } }
      - { tool: task_complete, args: { report: '{"passed": true, "reasons": "it holds the total"}' } }
      - { tool: task_complete, args: { report: All done. } }
    expect_first_statuses: [passed, needs_human]
    expect_second_statuses: [skipped_resume, passed, passed]
    expect_audit_ok: true

  - id: a_refused_worker_can_accept_and_go_on
    kind: loop
    consent: true
    script:
      - { tool: write_file, args: { path: total.txt, content: early } }
      - { tool: accept_task }
      - { tool: write_file, args: { path: total.txt, content: in time } }
      - { tool: task_complete, args: { report: Wrote total.txt. } }
    expect_stop: complete
    expect_refusal: { error: consent_required }
    expect_files: { total.txt: in time }

  - id: a_worker_asks_the_owner_for_a_change
    kind: ownership
    steps:
      - agent: coder
        script:
          - { tool: write_file, args: { path: main.js, content: run() } }
          - { tool: task_complete, args: { report: Done. } }
      - agent: tester
        script:
          - { tool: write_file, args: { path: main.js, content: skip() } }
          - { tool: request_change, args: { path: main.js, description: Export run. } }
          - { tool: task_complete, args: { report: Asked. } }
    expect_files: { main.js: run() }
    expect_refusal: { error: ownership_denied, agent: tester }
    expect_events_contain: [change_request]

  - id: one_side_fails_and_the_other_keeps_its_work
    kind: parallel
    fail_phase: right
    expect_statuses: [passed, passed, needs_human]
    expect_files: { left/out.txt: left }

  - id: dissent_waits_for_a_person
    kind: adversarial
    script:
      - { tool: task_complete, args: { report: '{"stance": "recommend", "summary": "It is simpler."}' } }
      - { tool: task_complete, args: { report: '{"stance": "oppose", "summary": "It loses old data."}' } }
      - { tool: task_complete, args: { report: '{"objections": [], "no_new_objection": true}' } }
      - { tool: task_complete, args: { report: '{"objections": ["There is no migration."]}' } }
    arbitration_text: Go ahead once a migration exists.
    expect_first_statuses: [needs_arbitration]
    expect_second_statuses: [passed]
