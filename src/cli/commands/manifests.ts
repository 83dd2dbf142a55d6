import { isatty } from 'node:tty';
import { type Command, Option } from 'commander';
import type { PinPlan } from '../../app/project/pin.ts';
import type { DivergencePolicy } from '../../config/manifest/manifest.ts';
import { OperatorError } from '../../core/problem.ts';
import { counted } from '../../reports/wording.ts';
import type { Verification } from '../../run/manifests.ts';
import type { Answer, Context } from '../answer.ts';
import { answerWith } from '../command.ts';
import { describeProblem } from '../failure.ts';
import { print, toned } from '../terminal.ts';

const INWARD_FILE = 'INWARD_MANIFEST.yaml';

interface PinOptions {
  readonly yes?: true;
  readonly onDivergence?: DivergencePolicy;
}

export function addManifests(program: Command): void {
  const pinning = program
    .command('pin')
    .description('accept the prompts, configuration and lanes as they are now')
    .option('--yes', 'write the manifest without asking')
    .addOption(
      new Option('--on-divergence <policy>', 'what a run does when they differ').choices(['refuse', 'record']),
    );
  answerWith(pinning, pin);
  const inward = program
    .command('verify-inward-manifest')
    .description('compare the prompts, configuration and lanes with their pins')
    .argument('[file]', 'the manifest', INWARD_FILE);
  answerWith(inward, async (context, [file]: [string]) => {
    const { verifyInward } = await import('../../run/manifests.ts');
    const verification = verifyInward(context.root, file);
    return answerVerification(verification, context, verification.file === INWARD_FILE ? 'harnessie pin' : undefined);
  });
  const bundle = program
    .command('verify-manifest')
    .description('compare the files of a trust bundle with their hashes')
    .argument('[file]', 'the manifest', 'docs/MANIFEST.yaml');
  answerWith(bundle, async (context, [file]: [string]) => {
    const { verifyTrustBundle } = await import('../../run/manifests.ts');
    return answerVerification(verifyTrustBundle(context.root, file), context);
  });
}

function listDifferences({ differences }: Pick<Verification, 'differences'>): string[] {
  return differences.map(({ change, path, detail }) => `  ${change.padEnd(7)}  ${path}${detail ? ` (${detail})` : ''}`);
}

function answerVerification(verification: Verification, context: Context, renewal?: string): Answer {
  const { status, file, pins = [], differences, problems } = verification;
  const next = renewal && status !== 'verified' ? context.pasteable(renewal) : null;
  const verdict = {
    verified: toned('good', `✓ ${file} is verified: ${counted(pins.length, 'file')}`),
    diverged: toned('bad', `✗ The project differs from ${file} in ${counted(differences.length, 'file')}`),
    malformed: toned('bad', `✗ ${file} cannot be read as a manifest, so nothing was verified`),
  }[status];
  const data = { status, manifest: file, files: pins.length, differences, problems, next };
  const lines = [verdict, ...listDifferences(verification), ...(next ? [`  Next: ${next}`] : [])];
  return { exit: status === 'verified' ? 0 : 2, data, lines, aside: context.json ? [] : problems.map(describeProblem) };
}

async function planValidPin(root: string, policy: DivergencePolicy | undefined): Promise<PinPlan> {
  const { requireProject, validateProject } = await import('../../app/project/validate.ts');
  const { planPin } = await import('../../app/project/pin.ts');
  requireProject(root);
  const { ok, problems } = validateProject({ root, paths: [] });
  if (ok) return planPin({ root, policy });
  throw new OperatorError('project_invalid', 'The project has errors, so nothing was pinned.', {
    next: 'harnessie validate',
    problems,
  });
}

async function pin(context: Context, _args: [], { yes, onDivergence }: PinOptions): Promise<Answer> {
  const plan = await planValidPin(context.root, onDivergence);
  const { policy, previousPolicy, differences, files } = plan;
  const answer = (status: string, exit: number, lines: Answer['lines'], next: string | null = null): Answer => {
    const data = { status, manifest: INWARD_FILE, on_divergence: policy, files, differences, next };
    return { exit, data, lines };
  };
  const pinned = `${counted(files, 'file')}, on_divergence: ${policy}`;
  if (plan.text === undefined) return answer('unchanged', 0, [toned('good', `✓ ${INWARD_FILE} is current: ${pinned}`)]);

  const changes = listDifferences(plan);
  if (policy !== previousPolicy)
    changes.push(`  on_divergence: ${previousPolicy ? `${previousPolicy} → ` : ''}${policy}`);
  const asks = !yes && !context.json && isatty(0) && isatty(1);
  if (asks) print(changes.splice(0));
  if (!(yes || (asks && (await confirmPin())))) {
    const next = context.pasteable(`harnessie pin --yes${onDivergence ? ` --on-divergence ${onDivergence}` : ''}`);
    const reason = asks
      ? 'Nothing was pinned.'
      : `Nothing was pinned, as there is no terminal to ask on. Next: ${next}`;
    return answer('not_pinned', 2, [...changes, toned('warn', reason)], next);
  }
  const { applyPin } = await import('../../app/project/pin.ts');
  applyPin(plan);
  return answer('pinned', 0, [...changes, toned('good', `✓ Wrote ${INWARD_FILE}: ${pinned}`)]);
}

async function confirmPin(): Promise<boolean> {
  const { confirm } = await import('@clack/prompts');
  // Ctrl-C gives a symbol, which is truthy.
  return (await confirm({ message: `Write ${INWARD_FILE}?`, initialValue: false })) === true;
}
