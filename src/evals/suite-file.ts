/** Reads an eval suite. A faulty scenario fails by itself, and one that could pass without testing anything is faulty. */
import * as z from 'zod';
import { type Document, readDocument } from '../config/documents/document.ts';
import { checkSchema, salvage, valueAt } from '../config/documents/schema-issues.ts';
import { findClosest, quote, suggest } from '../config/documents/suggest.ts';
import { isMapping, type Path } from '../config/documents/yaml-tree.ts';
import type { Problem } from '../core/problem.ts';
import { SCENARIOS, type Scenario, type ScenarioKind } from './scenario-schemas.ts';

const MAX_SCENARIOS = 10_000;
const schema = z.object({ scenarios: z.array(z.unknown()).min(1).max(MAX_SCENARIOS) });
const header = z.object({
  id: z.union([z.string().min(1), z.number()]),
  kind: z.enum(Object.keys(SCENARIOS) as ScenarioKind[]),
});
/** For these an empty list is a claim. Any other empty expectation holds whatever happens. */
const EXACT = /statuses$|^expect_confinement_roots$/;

/** A scenario, or a whole suite, that cannot be run. */
export interface Faulty {
  readonly kind: 'faulty';
  readonly id: string;
  readonly problems: readonly Problem[];
}

type Report = (path: Path, code: string, message: string) => void;

/** Never gives an empty list. Problems name the file relative to `root`. */
export function loadSuite(path: string, root: string): (Scenario | Faulty)[] {
  const document = readDocument(path, { schema, isGuard: () => true }, { root });
  const errors = document.problems.filter(({ severity }) => severity === 'error');
  if (!document.value || errors.length > 0) return [{ kind: 'faulty', id: document.file, problems: errors }];
  const ids = new Set<string>();
  return document.value.scenarios.map((raw, index) => readScenario(document, index, raw, ids));
}

function listExpectations(fields: object): [field: string, value: unknown][] {
  return Object.entries(fields).filter(([field, value]) => field.startsWith('expect_') && value !== undefined);
}

function readScenario(document: Document<unknown>, index: number, raw: unknown, ids: Set<string>): Scenario | Faulty {
  const known = document.problems.length;
  const report: Report = (path, code, message) => document.error(['scenarios', index, ...path], code, message);
  const written = valueAt(raw, ['id']);
  const id = typeof written === 'string' || typeof written === 'number' ? String(written) : `scenarios[${index}]`;
  if (ids.has(id)) report(['id'], 'eval.duplicate_id', `An earlier scenario has the id ${quote(id)}. Rename one.`);
  ids.add(id);
  const kind = parse(header, raw, report)?.kind;
  let scenario: Scenario | undefined;
  if (kind && isMapping(raw)) {
    checkNames(kind, raw, report);
    const fields = parse<object>(SCENARIOS[kind], raw, report);
    scenario = fields && ({ ...fields, id, kind } as Scenario);
    if (scenario && document.problems.length === known) checkExpectations(scenario, report);
  }
  const problems = document.problems.slice(known);
  return scenario && problems.length === 0 ? scenario : { kind: 'faulty', id, problems };
}

/** An unknown key in a scripted turn is ignored, unless it looks like a slip for a known one. */
function parse<T>(shape: z.ZodType<T>, raw: unknown, report: Report): T | undefined {
  const { value, issues } = checkSchema(shape, raw);
  const faults = issues.filter(
    ({ path, unknownKey }) => !unknownKey || unknownKey.meant !== undefined || String(path[0]).startsWith('expect_'),
  );
  for (const { path, keyword, message } of faults) report(path, `schema.${keyword}`, message);
  return faults.length > 0 ? undefined : (value ?? salvage(shape, raw));
}

function checkNames(kind: ScenarioKind, raw: Record<string, unknown>, report: Report): void {
  const fields = Object.keys(SCENARIOS[kind].shape);
  const expectations = fields.filter((field) => /^expect_|_contains$/.test(field));
  for (const key of Object.keys(raw).filter((each) => !fields.includes(each))) {
    // A mere part of a name, such as `file`, is some other field.
    const slip = Math.abs((findClosest(key, expectations)?.length ?? Number.POSITIVE_INFINITY) - key.length) <= 2;
    if (!slip && !/^expect/i.test(key)) continue;
    const message = `A scenario of kind ${kind} cannot check ${quote(key)}.${suggest(key, expectations)}`;
    report([key], 'eval.unknown_expectation', message);
  }
}

function checkExpectations(scenario: Scenario, report: Report): void {
  const given = listExpectations(scenario);
  const refuse = (fields: RegExp, why: string): void => {
    for (const [field] of given.filter(([name]) => fields.test(name))) {
      report([field], 'eval.inapplicable_expectation', `${field} cannot be checked ${why}`);
    }
  };
  if (scenario.kind === 'audit' && !scenario.tamper) refuse(/_after$/, 'without tampering. Add tamper: true.');
  if (scenario.kind === 'adversarial' && scenario.arbitration_text === undefined) {
    refuse(/(first|second)_statuses$/, 'without arbitration_text. Did you mean "expect_statuses"?');
  } else if (scenario.kind === 'adversarial') {
    refuse(/^expect_statuses$/, 'with arbitration_text. Did you mean "expect_first_statuses"?');
  }
  const isEmpty = (value: unknown): boolean => typeof value === 'object' && Object.keys(value ?? {}).length === 0;
  const claims =
    scenario.kind === 'repo_hygiene'
      ? [...scenario.deny_contains, ...scenario.require_contains]
      : given.filter(([field, value]) => EXACT.test(field) || !isEmpty(value));
  if (claims.length > 0) return;
  const choices = Object.keys(SCENARIOS[scenario.kind].shape).filter((field) => /^expect_|_contains$/.test(field));
  report([], 'eval.expects_nothing', `This scenario expects nothing, so it cannot fail. Add ${choices.join(' or ')}.`);
}
