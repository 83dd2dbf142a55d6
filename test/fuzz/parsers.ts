/** Each parser with its syntax, and what must hold for any text. */
import assert from 'node:assert/strict';
import { parseTree } from '../../src/config/documents/yaml-tree.ts';
import { parseLedger } from '../../src/config/ledger/ledger.ts';
import { fillSlot, findSlot, removeClaim } from '../../src/config/ledger/text.ts';
import { isDue, parseFact, prependFields } from '../../src/memory/fact.ts';
import { listLinks, withEntry, withoutEntry } from '../../src/memory/index-file.ts';
import { hashSections, parseRecord } from '../../src/phases/panel/parse-record.ts';
import { arbitrationOf } from '../../src/phases/panel/record.ts';
import { listCriteria } from '../../src/policy/verdicts/criteria.ts';
import { judgeVerdict, readReportVerdict } from '../../src/policy/verdicts/verdict.ts';
import { recoverCalls } from '../../src/providers/text-calls.ts';
import { OPEN } from '../support/record-sample.ts';
import type { Syntax } from './inputs.ts';

const split = (pieces: string) => pieces.split('¦');
const passes = (report: string, shown: string[] = []) =>
  judgeVerdict(readReportVerdict(report, shown)).outcome === 'met';
const YAML = split("a¦: ¦- ¦? ¦\n  ¦[¦]¦{¦}¦,¦&a ¦*a¦<<¦#¦|¦'¦:1¦\n---\n¦files:¦\n  b: c¦a:\n ¦!!str ");

export const PARSERS: Record<string, Syntax & { check(text: string): void }> = {
  verdicts: {
    pieces: split('{¦}¦[¦]¦:¦,¦{"a":¦"passed"¦passed¦true¦false¦*¦\\u0070¦{"passed":true}¦{"passed":false}¦"reasons":'),
    sample: 'I ran it.\n{"passed": false, "reasons": ["no"]}',
    check(text) {
      if (passes(text)) assert.match(text, /true/i);
      assert(!passes(text, [text]), 'a quotation passed');
      assert(!passes(`${text}\n{"passed": false}`), 'a report that ends in a failure passed');
      assert(!passes(`{"passed": false}\n${text}`), 'a report that starts with a failure passed');
    },
  },
  criteria: {
    pieces: split('- ¦\n- a¦1. ¦[ ] ¦```¦`¦~~~¦<!--¦-->¦# ¦---¦•¦\n  '),
    sample: '# Claims\n\n- One\n  - nested\n<!-- note -->\n1. Two\n```\n- code\n```\n',
    check(text) {
      assert(listCriteria(text).every((item) => item.trim() !== ''));
      assert.equal(listCriteria(`- first\n\n# Next\n${text}`)[0], 'first');
      assert.equal(listCriteria(`${text}\n\n# End\n\n- last`).at(-1), 'last');
    },
  },
  calls: {
    pieces: split(
      '<tool_call>¦</tool_call>¦<function=f>¦</function>¦<parameter=p>¦</parameter>¦```¦{¦[¦}¦"name":¦{"name":"f","arguments":{}}',
    ),
    sample: 'Next:\n<tool_call>\n<function=f>\n<parameter=p>\nv\n</parameter>\n</function>\n</tool_call>',
    check(text) {
      const whole = recoverCalls(text)?.calls.filter(({ args }) => args !== undefined) ?? [];
      if (whole.length > 0) assert.match(text, /<\/function>|\}/, 'a call that never closes was read');
      assert.equal(recoverCalls(`I saw ${text.replace(/[\n\r\u2028]/g, ' ')}`), undefined);
    },
  },
  records: {
    pieces: split(
      '\n---\n¦\nstatus: arbitrated\n¦\n## Arbitration\n¦\n## Positions\n¦\n### Position: x\n¦\n- decision: ¦\n- date: 1¦- ¦> ¦:¦<!-- To arbitrate ',
    ),
    sample: OPEN,
    check(text) {
      const record = parseRecord(text);
      hashSections(record);
      // No piece supplies the date in the front matter.
      assert.equal(arbitrationOf(record), undefined);
    },
  },
  facts: {
    pieces: split("---¦\n---\n¦# ¦:¦verify_by: ¦2026-13-45¦contained: x\n¦'¦“"),
    sample: '---\ntype: lesson\nverify_by: 2020-01-01\n---\n\n# Title\n\nBody\n',
    check(text) {
      const fact = parseFact('x', text);
      assert(isDue(fact, '9999-12-31'));
      const stamped = parseFact('x', prependFields({ contained: 'p' }, text));
      assert.deepEqual([stamped.fields.get('contained'), stamped.body], ['p', fact.body]);
    },
  },
  index: {
    pieces: split('- ¦[¦]¦](facts/¦.md)¦`¦%¦#¦ "¦- [One](facts/one.md) `lesson`\n'),
    sample: '# Memory\n\n- [One](facts/one.md) `lesson`\n',
    check(text) {
      assert(listLinks(withEntry(text, 'new', 'New', 'lesson')).includes('new'));
      assert.equal(withoutEntry(text, 'absent'), text);
    },
  },
  yaml: { pieces: YAML, sample: 'a: &a [1, {b: 2}]\nc:\n  - *a\n  - 1:30\n', check: (text) => void parseTree(text) },
  ledger: {
    pieces: YAML,
    sample: '# Ours\nlanes:\n  operator: [x/*]\nfiles:\n  a.txt: alice # first\n  "b c": bob\n',
    check(text) {
      const before = parseLedger(text);
      if (!before) return;
      // A splice is a proposal: it may be unreadable, and is then refused, but it never changes a lane.
      for (const edited of [fillSlot(findSlot(text), new Map([['new', 'carol']])).text, removeClaim(text, 'a.txt')])
        assert.deepEqual((parseLedger(edited) ?? before).lanes, before.lanes);
    },
  },
};
