/** Settles what `verify` judges, against what, and with which checks. */

import { OperatorError } from '../../core/problem.ts';
import type { Check } from '../../core/workflow.ts';
import { objectsOf } from '../../run/wire.ts';
import { detectInBase, requireNoTests } from '../do/base.ts';
import { readStandard, readTemplates, type Standard } from './claims.ts';
import type { VerifyInputs } from './inputs.ts';
import { captureSubject, type Subject } from './subject.ts';

export interface Trial extends VerifyInputs, Standard {
  readonly subject: Subject;
  readonly checks: readonly Check[];
}

export async function prepareTrial(home: string, inputs: VerifyInputs): Promise<Trial> {
  const { request, workspace, source } = inputs;
  const subject = await captureSubject(home, inputs);
  const { base } = subject;
  const objects = objectsOf(home);
  // The base names the checks, so that the change cannot pick its own.
  const trusted = await objects.loadTree(base?.tree ?? subject.tree);
  const standard = readStandard(source, base ? await readTemplates(objects, trusted) : []);
  if (standard.mode === 'review' && base?.diffFrom === subject.tree) {
    const message = `Nothing has changed since ${base.commit.slice(0, 12)}, so there is nothing to review. Name an earlier commit with --base, or give --criteria.`;
    throw new OperatorError('verify.input', message);
  }
  const own = request.checks ?? detectInBase(objects, trusted, workspace);
  const commands = [...own, ...(request.extraChecks ?? []).filter((command) => !own.includes(command))];
  if (base && !request.checks && commands.length === 0) requireNoTests(trusted);
  const checks = commands.map((command, at) => ({ name: `check-${at + 1}`, command }));
  return { ...inputs, ...standard, subject, checks };
}
