/** The kinds of scenario that need no model. */
import fs from 'node:fs';
import { join, relative } from 'node:path';
import type { LoggedEvent, RunEvent } from '../core/events.ts';
import { compileLaneGlob } from '../policy/authority/glob.ts';
import { judgeVerdict, readReportVerdict } from '../policy/verdicts/verdict.ts';
import { auditRun } from '../reports/audit.ts';
import { openFolderStore } from '../store/folder-store.ts';
import { runPlaces } from '../store/places.ts';
import { type Finding, find } from './findings.ts';
import type { Fixture } from './fixture.ts';
import type { Scenario } from './scenario-schemas.ts';

export function playVerdict({ report, expect_passed }: Scenario<'verdict'>): Finding[] {
  return find('passed', expect_passed, () => judgeVerdict(readReportVerdict(report, [])).outcome === 'met');
}

/** `describe` gives an event's line in the timeline of `audit`, if it has one. */
export async function playAudit(
  { root: home, id }: Fixture,
  { tamper, expect_timeline_kinds: kinds, expect_before, expect_after = false }: Scenario<'audit'>,
  describe: (event: LoggedEvent) => string | undefined,
): Promise<Finding[]> {
  const store = await openFolderStore({ home, id, create: true, durable: false }, () => {});
  try {
    for (const kind of ['workflow_start', 'consent_granted', 'gate_verdict', ...(kinds ?? []), 'workflow_done']) {
      // The audit must cope with events that lack their usual fields.
      await store.append(() => ({ events: [{ kind, detail: 'as logged' } as unknown as RunEvent] }));
    }
  } finally {
    await store.close();
  }
  const shown = new Set<string>();
  const before = await auditRun(home, id, (event) => describe(event)?.includes(event.kind) && shown.add(event.kind));
  const findings = [
    ...find('timeline_kinds', kinds, (all) => all.filter((kind) => shown.has(kind))),
    ...find('before', expect_before, () => before.status === 'intact'),
  ];
  if (!tamper) return findings;
  const { log } = runPlaces(home, id);
  const lines = fs.readFileSync(log, 'utf8').split('\n');
  fs.writeFileSync(
    log,
    lines.map((line, index) => (index === 1 ? line.replace('as logged', 'rewritten') : line)).join('\n'),
  );
  const after = await auditRun(home, id);
  return [...findings, ...find('after', expect_after, () => after.status === 'intact')];
}

/** The one kind that reads the real project. */
export function playHygiene(root: string, scenario: Scenario<'repo_hygiene'>): Finding[] {
  const files = new Set(scenario.paths.flatMap((glob) => expand(root, glob.split('/'))));
  const faults = [...files].flatMap((file) => {
    const content = fs.readFileSync(file, 'utf8');
    return [
      ...scenario.deny_contains.filter((text) => content.includes(text)).map((text) => `contains ${text}`),
      ...scenario.require_contains.filter((text) => !content.includes(text)).map((text) => `lacks ${text}`),
    ].map((fault) => `${relative(root, file)} ${fault}`);
  });
  if (files.size === 0 && scenario.require_contains.length > 0)
    faults.push(`no file matches ${scenario.paths.join(', ')}`);
  return [{ name: 'faults', expected: [], observed: faults, holds: faults.length === 0 }];
}

/** The files that match, reading only the folders that could lead to one. `**` does not follow links. */
function expand(path: string, [segment, ...rest]: readonly string[]): string[] {
  if (!fs.existsSync(path)) return [];
  const stats = fs.statSync(path);
  if (segment === undefined) return stats.isFile() ? [path] : [];
  if (!stats.isDirectory()) return [];
  if (!/[*?[]/.test(segment)) return expand(join(path, segment), rest);
  const entries = fs.readdirSync(path, { withFileTypes: true });
  if (segment !== '**') {
    const glob = compileLaneGlob(segment);
    return entries.filter(({ name }) => glob.matches(name)).flatMap(({ name }) => expand(join(path, name), rest));
  }
  const deeper = entries.flatMap((entry) =>
    entry.isDirectory() ? expand(join(path, entry.name), ['**', ...rest]) : [],
  );
  return [...expand(path, rest.length > 0 ? rest : ['*']), ...deeper];
}
