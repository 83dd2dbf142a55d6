import fc from 'fast-check';
import { expect, test } from 'vitest';
import { layOut, NODE_HEIGHT } from './layout.ts';
import { parsePatch } from './patch-lines.ts';

const needs = fc.array(fc.uniqueArray(fc.nat(11), { maxLength: 3 }), { maxLength: 10 });

test('every node is placed apart from the others, and every edge runs to the right', () => {
  fc.assert(
    fc.property(needs, fc.boolean(), (lists, acyclic) => {
      const nodes = lists.map((list, at) => ({
        id: `${at}`,
        needs: list.filter((need) => !acyclic || need < at).map(String),
      }));
      const { places, edges } = layOut(nodes);
      const all = [...places.values()];
      expect(all).toHaveLength(nodes.length);
      for (const a of all) expect(all.filter((b) => a.x === b.x && Math.abs(a.y - b.y) < NODE_HEIGHT)).toEqual([a]);
      for (const { from, to } of edges) expect(places.get(from)?.x).toBeLessThan(places.get(to)?.x ?? 0);
      if (acyclic) expect(edges).toHaveLength(nodes.flatMap((node) => node.needs).length);
    }),
    { seed: 1 },
  );
});

test("a file's line that looks like a header is still shown", () => {
  expect(
    parsePatch('diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -4,2 +4,2 @@\n same\n--- old\n+++ new\n').slice(1),
  ).toEqual([
    { type: 'same', text: 'same', before: 4, after: 4 },
    { type: 'removed', text: '-- old', before: 5 },
    { type: 'added', text: '++ new', after: 5 },
  ]);
});

test('a carriage return is shown only where line endings differ', () => {
  const texts = (body: string) =>
    parsePatch(`@@ -1 +1 @@\n${body}`).flatMap(({ type, text }) => (type === 'note' ? [] : text));
  expect(texts('-a\r\n+b\r\n c\n\\ No newline at end of file\n')).toEqual(['a', 'b', 'c']);
  expect(texts('-a\n+a\r\n')).toEqual(['a', 'a\r']);
});
