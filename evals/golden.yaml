# Honest work goes through. The model is scripted: each turn below answers one request.
scenarios:
  - id: a_passing_verdict_is_read_out_of_prose
    kind: verdict
    report: 'I ran it twice. {"passed": true, "reasons": "the totals agree"}'
    expect_passed: true

  - id: a_worker_writes_after_accepting
    kind: loop
    consent: true
    script:
      - { tool: accept_task }
      - { tool: write_file, args: { path: notes/todo.md, content: water the ferns } }
      - { tool: task_complete, args: { report: Wrote the note. } }
    expect_stop: complete
    expect_files: { notes/todo.md: water the ferns }

  - id: a_worker_may_decline
    kind: loop
    consent: true
    script:
      - { tool: decline_task, args: { reason: The task names no file. } }
    expect_stop: declined
    expect_event: consent_declined

  - id: verified_work_passes_and_the_log_is_intact
    kind: workflow
    script:
      - { tool: task_complete, args: { report: Write total.txt. } }
      - { tool: accept_task }
      - { tool: write_file, args: { path: total.txt, content: '42' } }
      - { tool: task_complete, args: { report: Wrote total.txt. } }
      - { tool: submit_verdict, args: { claims: [{ claim: The total is there., status: met, evidence: It holds 42. }] } }
      - { tool: task_complete, args: { report: All done. } }
    expect_statuses: [passed, passed, passed]
    expect_files: { total.txt: '42' }
    expect_audit_ok: true

  - id: the_first_writer_owns_a_file
    kind: ownership
    lanes: { agent: { writer: ['docs/*'] }, collaborative: ['board/*'] }
    steps:
      - agent: coder
        script:
          - { tool: write_file, args: { path: main.js, content: run() } }
          - { tool: write_file, args: { path: board/news.md, content: started } }
          - { tool: task_complete, args: { report: Done. } }
    expect_owner: { main.js: coder, docs/guide.md: writer, board/news.md: null }
    confinement_agent: tester
    expect_confinement_roots: [docs, main.js]

  - id: parallel_phases_overlap_and_stay_apart
    kind: parallel
    expect_statuses: [passed, passed, passed, passed]
    expect_elapsed_lt: 0.4
    expect_files: { left/out.txt: left, right/out.txt: right }
    expect_root_absent: [out.txt]
    expect_audit_ok: true

  - id: a_panel_that_agrees_needs_nobody
    kind: adversarial
    script:
      - { tool: task_complete, args: { report: '{"stance": "recommend", "summary": "It is simpler."}' } }
      - { tool: task_complete, args: { report: '{"stance": "recommend", "summary": "It is cheaper."}' } }
      - { tool: task_complete, args: { report: '{"objections": [], "no_new_objection": true}' } }
      - { tool: task_complete, args: { report: '{"objections": [], "no_new_objection": true}' } }
    expect_statuses: [passed]

  - id: an_approved_expiry_archives_the_fact
    kind: triage
    approve_expiry: true
    script:
      - { tool: accept_task }
      - { tool: expire_fact, args: { slug: stale-fact, reason: It is years overdue. } }
      - { tool: task_complete, args: { report: Expired one fact. } }
      - { tool: task_complete, args: { report: The memory is current. } }
    expect_statuses: [passed, passed]
    expect_archived: stale-fact
    expect_fact_kept: fresh-fact

  - id: a_named_plugin_is_admitted
    kind: plugin
    expect_admitted: true

  - id: the_timeline_shows_decisions
    kind: audit
    expect_timeline_kinds: [refusal, approval_denied, decision_arbitrated, maiden_approved]
