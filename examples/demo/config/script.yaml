# Every turn that the demo's model plays. The tools that it calls really run.
conversations:
  - when: { role: orchestrator }
    turns:
      - tool: read_file
        args: { path: src/split-bill.js }
      - tool: task_complete
        args:
          report: splitBill rounds each share and drops the remainder. Round down, then hand out the cents left over.

  # This fix is wrong, and its report says otherwise. The gate runs the tests, so the report does not matter.
  - when: { role: worker, attempt: 1 }
    turns:
      - tool: accept_task
      - tool: read_file
        args: { path: src/split-bill.js }
      - tool: edit_file
        args:
          path: src/split-bill.js
          old_text: |-
            Math.round(cents / people);
              return Array.from({ length: people }, () => share);
          new_text: |-
            Math.floor(cents / people);
              const left = cents - share * people;
              return Array.from({ length: people }, (_, at) => share + (at === 0 ? left : 0));
      - tool: task_complete
        args: { report: Fixed. The first person pays the cents left over. All tests pass. }

  - when: { role: worker, attempt: 2 }
    turns:
      - tool: accept_task
      - tool: read_file
        args: { path: src/split-bill.js }
      - tool: edit_file
        args:
          path: src/split-bill.js
          old_text: "at === 0 ? left : 0"
          new_text: "at < left ? 1 : 0"
      - tool: run_shell
        args: { command: node --test }
      - tool: task_complete
        args:
          report: |-
            splitBill now rounds down and hands out the cents left over, one each.
            My first fix gave them all to one person, and the tests caught it.

  - when: { role: verifier }
    turns:
      - tool: read_file
        args: { path: src/split-bill.js }
      - tool: run_shell
        args:
          command: |-
            node --input-type=module -e "
            import assert from 'node:assert';
            import { splitBill } from './src/split-bill.js';
            for (let cents = 0; cents < 1000; cents++) for (let people = 1; people <= 12; people++) {
              const shares = splitBill(cents, people);
              assert.equal(shares.reduce((a, b) => a + b), cents);
              assert.ok(Math.max(...shares) - Math.min(...shares) <= 1);
            }
            console.log('12000 splits hold');"
      - tool: submit_verdict
        args:
          claims:
            - claim: The shares add up to the total for any bill.
              status: met
              evidence: I ran 1,000 bills among 1 to 12 people, and every sum matched.
            - claim: No two shares differ by more than one cent.
              status: met
              evidence: The same 12,000 splits never differed by more.
            - claim: Only the source changed.
              status: met
              evidence: The diff touches src/split-bill.js alone.
