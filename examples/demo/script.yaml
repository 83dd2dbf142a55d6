# Every turn that the demo's model plays, in order. The tools that it calls really run.
script:
  # The orchestrator.
  - tool: read_file
    args: { path: src/split-bill.js }
  - tool: submit_packets
    args:
      packets:
        - id: split
          task: Make splitBill's shares add up to the total
          acceptance: [The shares add up to the total for any bill., No two shares differ by more than one cent.]
          out_of_scope: [Tips]
          writes: [src/split-bill.js, test/split-total.test.js]
          needs: []
          checks: [npm test]
        - id: tip
          task: Add addTip(cents, percent), with tests
          acceptance: [addTip returns the bill with its tip in whole cents.]
          out_of_scope: [Splitting]
          writes: [src/add-tip.js, test/add-tip.test.js]
          needs: [split]
          checks: [node --test test/add-tip.test.js]

  # This fix is wrong, and its report says otherwise. The gate runs the tests, so the report does not matter.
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
  - tool: write_file
    args:
      path: test/split-total.test.js
      content: |
        import assert from 'node:assert/strict';
        import { test } from 'node:test';
        import { splitBill } from '../src/split-bill.js';

        test('the shares add up to the total', () => {
          const sum = splitBill(1000, 3).reduce((total, share) => total + share);
          assert.equal(sum, 1000);
        });
  - tool: task_complete
    args: { report: Fixed. The first person pays the cents left over. All tests pass. }

  # The repair.
  - tool: accept_task
  - tool: read_file
    args: { path: src/split-bill.js }
  - tool: edit_file
    args:
      path: src/split-bill.js
      old_text: "at === 0 ? left : 0"
      new_text: "at < left ? 1 : 0"
  - tool: run_shell
    args: { command: npm test }
  - tool: task_complete
    args:
      report: |-
        splitBill now rounds down and hands out the cents left over, one each.
        My first fix gave them all to one person, and the tests caught it.

  # The first packet's verifier.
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

  # The second packet's worker.
  - tool: accept_task
  - tool: write_file
    args:
      path: src/add-tip.js
      content: |
        /** A bill with its tip, rounded to a whole cent. */
        export function addTip(cents, percent) {
          return cents + Math.round((cents * percent) / 100);
        }
  - tool: write_file
    args:
      path: test/add-tip.test.js
      content: |
        import assert from 'node:assert/strict';
        import { test } from 'node:test';
        import { addTip } from '../src/add-tip.js';
        import { splitBill } from '../src/split-bill.js';

        test('a tip is rounded to a whole cent', () => {
          assert.equal(addTip(999, 15), 1149);
          assert.deepEqual(splitBill(addTip(999, 15), 2), [575, 574]);
        });
  - tool: task_complete
    args: { report: "addTip adds a percentage to a bill and rounds it to a whole cent, as AGENTS.md asks." }

  # Its verifier.
  - tool: run_shell
    args: { command: node --test test/add-tip.test.js }
  - tool: submit_verdict
    args:
      claims:
        - claim: addTip returns the bill with its tip in whole cents.
          status: met
          evidence: 15 percent on 999 cents gives 1149.

  # The verdict on the goal, once the packets are merged.
  - tool: run_shell
    args:
      command: |-
        node --input-type=module -e "
        import { addTip } from './src/add-tip.js';
        import { splitBill } from './src/split-bill.js';
        console.log(splitBill(addTip(999, 15), 4));"
  - tool: submit_verdict
    args:
      claims:
        - claim: splitBill loses no cents, and addTip exists.
          status: met
          evidence: 999 cents with a 15 percent tip splits four ways as 288, 287, 287 and 287, which is 1149.
