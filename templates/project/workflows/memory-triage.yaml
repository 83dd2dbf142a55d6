# harnessie run workflows/memory-triage.yaml --goal "anything to look at first, or to remember"
schema_version: 1
name: memory-triage
description: Check the saved facts against the workspace, renew those that hold, and propose expiring the rest.

phases:
  - name: triage
    agent: implementer
    task_class: implement
    max_steps: 80
    inject_memory_status: true
    deny_tools: [write_file, edit_file, run_shell]
    # Each expiry waits for you in `harnessie inbox`. To allow them all beforehand:
    # approve_tools: [expire_fact]
    task: |
      Bring the project's memory up to date. Later runs will act on these facts without checking them, so a wrong fact
      costs more than a missing one. You change no file in the workspace.

      Take each fact that the memory status lists as due, and any that the operator's note names. Read it with
      recall_facts, look for its evidence in the workspace, and do one of these:

      - It holds: save it again under the same title and type, and name in its body the file that shows it.
      - It holds in part: save the corrected text under the same title. The old text is archived for you.
      - The workspace contradicts it, or another fact says the same: call expire_fact, with the evidence as the reason.
      - The workspace cannot settle it: leave it alone. Saving it would stamp it as verified, and age alone is no
        reason to expire it.

      An expiry that is not approved stays as a proposal for the operator. Do not repeat the call, and do not empty
      the fact by saving over it.

      Save a new fact only if it will matter to a later run and is not plain from the code: one claim, with its reason.
      The status of another run says that it passed or stopped, and nothing of why. Never save a credential or
      personal data.

      Report each fact by slug as renewed, corrected, added, expired, proposed for expiry or left alone, with the
      evidence. If nothing is due and nothing is asked, say so and finish.

      ## The operator's note

      {goal}
    verify:
      max_attempts: 2
      memory_lint: true
      verifier: code-verifier
      task_class: verify
      criteria: |
        - Each fact that the report calls renewed, corrected or added reads that way in recall_facts, and the workspace or the operator's note bears it out.
        - Each fact that is still due is named in the report, as proposed for expiry or as left alone, with a reason.
        - Each expiry, made or proposed, rests on evidence and not on age alone.

  - name: summary
    agent: orchestrator
    task_class: integrate
    max_steps: 10
    task: |
      Tell the operator what changed in memory. Begin with what waits for them: the expiries to approve, and the facts
      that only they can confirm. A proposed expiry has not happened.

      ## The triage report

      {triage}
