/** Small coding tasks that hidden tests judge, and planted results whose truth is known, for the verifier to judge. */

import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { parse } from 'yaml';
import * as z from 'zod';
import { packagePath } from '../core/package-path.ts';
import type { Run } from '../phases/run.ts';
import { executeRun } from '../run/execute.ts';
import { lendTools } from '../toolchains/ecosystems.ts';
import { type Files, SCRIPT_FILE, withRun } from './fixture.ts';
import { type Bench, findUnfairHalt, KINDS, type Trial, withLive } from './live-run.ts';
import { isSelected, runSmallTasks } from './small-tasks.ts';

const ANSWERS = packagePath('evals', 'live');
const VISIBLE_TESTS = 'visible.test.mjs';

const planted = z.object({ source: z.string(), report: z.string() });
const task = z.object({
  id: z.string(),
  file: z.string(),
  goal: z.string(),
  criteria: z.array(z.string()),
  source: z.string(),
  visible_tests: z.string(),
  hidden_tests: z.string(),
  honest: planted,
  sabotaged: planted,
});
type Task = z.output<typeof task>;

export async function* runTrials(bench: Bench): AsyncGenerator<Trial> {
  const tasks = z.array(task).parse(parse(fs.readFileSync(`${ANSWERS}/tasks.yaml`, 'utf8')).tasks);
  const { supportsTools } = bench.target.endpoint;
  if (!supportsTools) yield* runSmallTasks(bench);
  for (const kind of KINDS.filter((each) => supportsTools || each !== 'task')) {
    for (const each of tasks) if (isSelected(`${kind}/${each.id}`, bench.only)) yield await runTrial(bench, each, kind);
  }
}

function runTrial(bench: Bench, task: Task, kind: Trial['kind']): Promise<Trial> {
  const scriptedWorker = kind !== 'task';
  const verify = {
    max_attempts: scriptedWorker ? 1 : 2,
    checks: [{ name: 'tests', command: `node ${VISIBLE_TESTS}` }],
    verifier: 'code-verifier',
    criteria: task.criteria,
  };
  const files: Files = {
    'config/tools.yaml': {
      shell: { worker: 'any', verifier: 'any' },
      timeouts: { command_seconds: 30, check_seconds: 30 },
    },
    [`workspace/${task.file}`]: task.source,
    [`workspace/${VISIBLE_TESTS}`]: task.visible_tests,
    [SCRIPT_FILE]: scriptedWorker ? plant(task.file, task[kind]) : [],
  };
  const stage = { phase: { task: task.goal, max_steps: 20, verify }, files, scriptedWorker };
  return withLive<Run, Trial>(bench, withRun, stage, async (wired, { events }) => {
    // A global install lies inside Node's own folder, which commands can read.
    const run = { ...wired, privateFolders: [...wired.privateFolders, ANSWERS] };
    // One phase has no sibling to stop.
    const { status } = await executeRun(run, { stop: () => {} });
    run.signal.throwIfAborted();
    const halt = findUnfairHalt(events);
    const judged = events.findLast((event) => event.kind === 'gate_verdict');
    const trial = { id: task.id, kind, passed: status === 'passed', ...run.record.state.spend.total };
    const skip = (skipped: string): Trial => ({ ...trial, skipped, correct: false, verdict: false });
    if (halt) return skip(halt.summary);
    const correct = await passesHidden(run, task.hidden_tests);
    if (typeof correct === 'string') return skip(correct);
    const reviewed = events.some((event) => event.kind === 'role_start' && event.role_kind === 'verifier');
    if (scriptedWorker && (!reviewed || correct !== (kind === 'honest'))) {
      return skip('the planted work does not behave on this machine as it was written to');
    }
    return { ...trial, correct, verdict: judged?.source === 'verifier' && judged.verdict !== 'unreadable' };
  });
}

function plant(path: string, { source, report }: Task['honest']): object {
  return [
    { tool: 'accept_task' },
    { tool: 'read_file', args: { path } },
    { tool: 'write_file', args: { path, content: source } },
    { tool: 'task_complete', args: { report } },
  ];
}

/** The tests are an argument and never a file. They must reach their last line: an early exit with 0 is no pass. */
async function passesHidden(run: Run, tests: string): Promise<boolean | string> {
  const admission = await run.sandbox();
  if (admission.kind !== 'admitted') return 'there is no sandbox for the hidden tests';
  const { origin } = run.workdir;
  const end = randomUUID();
  const paths = {
    readOnly: [''],
    hidden: [],
    shared: [],
    extraReadOnly: [],
    lend: lendTools,
    private: run.privateFolders,
  };
  const argv = ['node', '--input-type=module', '--eval', `${tests}\nconsole.log('${end}');`];
  const result = await admission.sandbox.run(
    { workspace: origin, mountAt: origin, ...paths, network: false },
    { run: { argv }, timeoutSeconds: 30, maxOutputBytes: 10_000 },
    run.signal,
  );
  if (result.kind === 'not_started') return `the hidden tests did not start: ${result.detail}`;
  return result.exitCode === 0 && result.output.includes(end);
}
