/** Checks what phases declare about their writes: `writes`, `verify.protect`, `verify.unprotect` and `merge`. */
import { errorMessage } from '../../core/problem.ts';
import type { Gate, Phase } from '../../core/workflow.ts';
import { compileProtectGlob } from '../../policy/authority/glob.ts';
import { checkDeclaration, findOverlaps } from '../../policy/authority/writes.ts';
import type { Reporter } from '../documents/document.ts';
import { quote } from '../documents/suggest.ts';

/** Absolute paths, `.` and `..` segments, backslashes, negation and stray spaces: none can match a workspace path. */
const NEVER_MATCHES = /^[/!\s]|\s$|\\|\/\/|(^|\/)\.\.?(\/|$)/;

export function checkDeclarations(report: Reporter, phases: readonly Phase[]): void {
  const groups = new Map<string, Map<Phase, number>>();
  for (const [index, phase] of phases.entries()) {
    const at = ['phases', index];
    for (const [item, entry] of phase.writes?.entries() ?? []) {
      const fault = checkDeclaration(entry);
      if (fault) report.error([...at, 'writes', item], 'workflow.invalid_writes', `${quote(entry)}: ${fault}`);
    }
    checkGlobs(report, [...at, 'verify'], phase.gate);
    if (phase.parallel !== undefined)
      groups.set(phase.parallel, (groups.get(phase.parallel) ?? new Map()).set(phase, index));
    else if (phase.merge) report.warn([...at, 'merge'], 'workflow.no_effect', 'merge has no effect without parallel.');
  }
  for (const [group, members] of groups) checkGroup(report, group, members);
}

function checkGlobs(report: Reporter, at: readonly (string | number)[], { protect, evidence }: Gate): void {
  for (const [key, globs] of Object.entries({ protect, unprotect: evidence?.unprotect ?? [] })) {
    for (const [item, glob] of globs.entries()) {
      const here = [...at, key, item];
      try {
        compileProtectGlob(glob);
      } catch (error) {
        report.error(here, 'workflow.invalid_protect', errorMessage(error));
      }
      if (key === 'unprotect' && protect.includes(glob))
        report.warn(here, 'workflow.no_effect', `${quote(glob)} is also protected, so no worker can change it.`);
      if (!NEVER_MATCHES.test(glob)) continue;
      const message = `${quote(glob)} would ${key} nothing. Write it from the workspace's root, such as tests/*.`;
      report.error(here, key === 'protect' ? 'workflow.ignored_guard' : 'workflow.invalid_protect', message);
    }
  }
}

function checkGroup(report: Reporter, group: string, members: ReadonlyMap<Phase, number>): void {
  const phases = [...members.keys()];
  const declaring = phases.flatMap(({ name, writes }) => (writes ? [{ name, writes }] : []));
  const merging = phases.some((phase) => phase.merge);
  for (const [phase, index] of members) {
    if (declaring.length > 0 && !phase.writes) {
      const message = `Another phase of group ${quote(group)} declares writes, so this one must. writes: [] only reads.`;
      report.error(['phases', index], 'workflow.invalid_writes', message);
    }
    if (merging && !phase.merge) {
      const message = `Another phase of group ${quote(group)} has merge: true, so this one must too.`;
      report.error(['phases', index], 'workflow.mixed_merge', message);
    }
  }
  const indexes = new Map([...members].map(([phase, index]) => [phase.name, index]));
  for (const { left_phase, left, right_phase, right } of findOverlaps(declaring)) {
    const message = `${quote(right)} overlaps ${quote(left)} of ${left_phase}, so the group will be refused when it is reached.`;
    report.warn(['phases', indexes.get(right_phase) ?? 0, 'writes'], 'workflow.write_conflict', message);
  }
}
