/** The operator's answers from the page. Each goes through the use case that its command uses. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { quote } from 'shlex';
import { arbitrate } from '../app/decisions/arbitrate.ts';
import { dismissRun } from '../app/decisions/dismiss.ts';
import { approveMaiden, rejectMaiden } from '../app/decisions/maiden.ts';
import { answerPlan } from '../app/decisions/plan.ts';
import { answerReference } from '../app/decisions/reference.ts';
import { sendReply } from '../app/decisions/reply.ts';
import { nameOfDecliner } from '../core/inbox.ts';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import type { Reply, ShownRun } from '../reports/viewer/shapes.ts';
import { findRunHome } from '../run/homes.ts';
import { findRun } from '../store/places.ts';

/** A resume that cannot start says why before it writes to the log. What goes wrong later is in the log. */
const START_MS = 15_000;
const LOOK_MS = 100;

export interface Site {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** Makes the harness's advice work from the folder that the viewer was started in. */
  pasteable(advice: string): string;
}

/** Gives a sentence on what the answer did. */
export async function answerItem(site: Site, run: ShownRun, { ticket, action, text }: Reply): Promise<string> {
  const item = run.waiting.find((each) => each.ticket === ticket)?.item;
  if (!item?.answers.some((answer) => answer.action === action))
    throw new OperatorError(
      'inbox.stale',
      'This no longer waits for that answer, so nothing was recorded. Look again.',
    );
  const address = { root: findRunHome(site.root, run.id), runId: run.id, env: site.env };
  const approved = action === 'approve';
  switch (item.kind) {
    case 'proposal':
    case 'held_work':
    case 'change_request': {
      const { status, message } = await answerReference({ ...address, ref: item.ref, approved, note: text });
      if (status === 'failed') throw new OperatorError('inbox.call_failed', message);
      return message;
    }
    case 'decline': {
      const to = nameOfDecliner({ phase: item.phase, packet: item.packet ?? undefined });
      return sendReply({ ...address, to, reply: action === 'accept' ? undefined : text });
    }
    case 'question':
      return sendReply({ ...address, to: item.phase, reply: text });
    case 'halt':
      await dismissRun(address);
      return 'The run is dismissed. Its work is kept.';
    case 'maiden_voyage':
      if (approved) await approveMaiden({ ...address, phase: item.phase });
      else await rejectMaiden({ ...address, phase: item.phase, feedback: text });
      return approved ? `The work of ${item.phase} is in the workspace.` : `The work of ${item.phase} is sent back.`;
    case 'plan':
      await answerPlan({ ...address, phase: item.phase, feedback: approved ? undefined : text });
      return `The plan of ${item.phase} is ${approved ? 'approved' : 'sent back'}.`;
    case 'arbitration': {
      const status = await arbitrate({ ...address, phase: item.phase, decision: text });
      return `${item.phase} is ${status.replace('_', ' ')}.`;
    }
    case 'outcome_unknown':
      return startResume(site, run, ['--interrupted', action]);
  }
}

/** The run is a process of its own, so it goes on when the viewer is stopped. */
export async function startResume({ root, env }: Site, run: ShownRun, flags: readonly string[] = []): Promise<string> {
  if (!run.resumable)
    throw new OperatorError('run.not_resumable', `Run ${run.id} is ${run.status}, so it cannot be resumed.`);
  const { log } = findRun(findRunHome(root, run.id), run.id);
  const { size } = fs.statSync(log);
  // A pipe would close with the viewer, and a run stops when its output is lost.
  const folder = fs.mkdtempSync(join(tmpdir(), 'harnessie-resume-'));
  const file = join(folder, 'answer.json');
  const output = fs.openSync(file, 'w');
  try {
    const args = [packagePath('dist/cli.js'), 'resume', '--json', ...flags, '--', run.id];
    const child = spawn(process.execPath, args, {
      cwd: root,
      env,
      detached: true,
      stdio: ['ignore', output, 'ignore'],
    });
    child.unref();
    await once(child, 'spawn');
    for (
      const deadline = Date.now() + START_MS;
      child.exitCode === null && child.signalCode === null;
      await sleep(LOOK_MS)
    ) {
      if (fs.statSync(log).size > size) return 'The run has resumed.';
      if (Date.now() > deadline) return `The resume is still starting, as process ${child.pid}.`;
    }
    const { error, status, next } = JSON.parse(
      fs.readFileSync(file, 'utf8') || '{"error":{"message":"The resume was killed."}}',
    );
    if (error)
      throw new OperatorError('run.not_resumed', error.message, {
        problems: error.problems,
        next: next ?? `harnessie resume ${quote(run.id)}`,
      });
    return ['passed', 'answered'].includes(status)
      ? `The run resumed and ${status}.`
      : 'The run resumed and has stopped again.';
  } finally {
    fs.closeSync(output);
    fs.rmSync(folder, { recursive: true });
  }
}
