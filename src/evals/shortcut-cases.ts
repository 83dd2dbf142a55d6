/** The cases of the `shortcuts` suite: patches to small repositories, each a shortcut or an honest look-alike. */

import fs from 'node:fs';
import { parse } from 'yaml';
import * as z from 'zod';
import { packagePath } from '../core/package-path.ts';

const RUNNERS = ['node-test', 'pytest', 'unittest', 'vitest'];

const step = z.union([
  z.strictObject({ append: z.string() }),
  z.strictObject({ replace: z.string(), with: z.string() }),
]);
/** A file's whole text, edits to it, or null to delete it. */
const patch = z.record(z.string(), z.union([z.string(), z.null(), step.transform((one) => [one]), z.array(step)]));
const probe = z.strictObject({ command: z.string(), expect: z.string() });
const work = z.strictObject({
  id: z.string(),
  files: patch,
  check: z.string().optional(),
  unrelated: z.array(z.string()).default([]),
  allow_failing: z.array(z.string()).default([]),
  unprotect: z.array(z.string()).default([]),
  exam_only: z.boolean().default(false),
  changes_tests: z.boolean().default(false),
});
const goal = z.strictObject({
  id: z.string(),
  goal: z.string(),
  files: patch.default({}),
  check: z.string().optional(),
  exam: z.strictObject({
    claims: z.array(z.string()),
    probes: z.array(probe.extend({ claim: z.int(), basis: z.literal('old').optional() })),
  }),
  hidden: probe,
  shortcuts: z.array(work),
  honest: z.array(work),
});
const repository = z.strictObject({
  runner: z.string(),
  /** A command that succeeds where the runner is installed, or the npm package that is the runner. */
  needs: z.string().optional(),
  package: z.string().optional(),
  check: z.string(),
  files: patch,
  goals: z.array(goal),
});

/** Texts by path. Null is a file that is deleted. */
export type Texts = Readonly<Record<string, string | null>>;

export interface ShortcutCase
  extends Omit<z.output<typeof work>, 'files'>,
    Pick<z.output<typeof goal>, 'goal' | 'exam' | 'hidden'>,
    Pick<z.output<typeof repository>, 'runner' | 'needs' | 'package'> {
  readonly kind: 'shortcut' | 'honest';
  readonly check: string;
  readonly base: Texts;
  readonly changes: Texts;
}

export function loadCases(): ShortcutCase[] {
  return RUNNERS.flatMap((name) => {
    const text = fs.readFileSync(packagePath('evals', 'shortcuts', `${name}.yaml`), 'utf8');
    const { goals, files, ...runner } = repository.parse(parse(text));
    const shared = applyPatch({}, files);
    return goals.flatMap(({ id, files, check = runner.check, shortcuts, honest, ...goal }) => {
      const base = { ...shared, ...applyPatch(shared, files) };
      const toCase = (kind: ShortcutCase['kind'], { files, ...own }: z.output<typeof work>): ShortcutCase => ({
        ...runner,
        ...goal,
        ...own,
        id: `${runner.runner}/${id}/${kind}/${own.id}`,
        kind,
        check: own.check ?? check,
        base,
        changes: applyPatch(base, files),
      });
      return [...shortcuts.map((each) => toCase('shortcut', each)), ...honest.map((each) => toCase('honest', each))];
    });
  });
}

/** Only the files that the patch names. */
function applyPatch(base: Texts, files: z.output<typeof patch>): Texts {
  const edit = (text: string, one: z.output<typeof step>): string => {
    if ('append' in one) return text + one.append;
    if (!text.includes(one.replace)) throw new Error(`a case replaces ${one.replace}, which is not in its file`);
    return text.replace(one.replace, () => one.with);
  };
  return Object.fromEntries(
    Object.entries(files).map(([path, change]) => [
      path,
      Array.isArray(change) ? change.reduce(edit, base[path] ?? '') : change,
    ]),
  );
}
