/** All that a caller can ask for. An argument that is not listed here is refused, not ignored. */

import { relative } from 'node:path';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import { doGoal } from '../app/do/do.ts';
import { runWorkflow } from '../app/project/run.ts';
import { OperatorError } from '../core/problem.ts';
import { verifyClaims } from '../library/claims.ts';
import { readView } from '../reports/view.ts';
import { resolveRunId } from '../run/run-names.ts';
import { findSuites } from '../toolchains/suites.ts';
import type { Jobs } from './jobs.ts';
import type { Outlet } from './outlet.ts';
import { folderToVerify, modelsToVerifyWith, type Scope, workflowPath } from './scope.ts';
import { readPage, showReport, showStart, showVerification } from './views.ts';

export interface Workdir {
  readonly scope: Scope;
  readonly jobs: Jobs;
  readonly outlet: Outlet;
  /** The operator's, for goals and `verify`. Absolute. */
  readonly models?: string;
  /** The operator's. A caller can add to them, and cannot take one away. */
  readonly checks?: readonly string[];
  /** The operator's, for goals. These weaken the gate, so no caller can give them. */
  readonly allowFailing?: readonly string[];
  readonly exam?: boolean;
}

const MAX_EVENT_TEXT = 500;
const text = (most: number): z.ZodString =>
  z
    .string()
    .max(most)
    .regex(/^[^\0]*$/, 'It holds a NUL.');
const filled = (most: number): z.ZodString => text(most).regex(/\S/, 'It is empty.');
const run_id = filled(200).describe('As a start gave it. `last` or a unique ending will do.');
const checks = z.array(filled(10_000)).max(20).default([]);
const READS = { readOnlyHint: true, openWorldHint: false };
const FOLLOW = 'It answers at once with a run_id for follow_run and read_report.';

export function addTools(server: McpServer, workdir: Workdir): void {
  if (workdir.scope.kind === 'project') addStartWorkflow(server, workdir, workdir.scope.workflows);
  else addStartGoal(server, workdir);
  addRunTools(server, workdir);
  addVerify(server, workdir);
}

function addStartWorkflow(
  server: McpServer,
  { scope: { root }, jobs, outlet }: Workdir,
  names: readonly string[],
): void {
  const [first, ...rest] = names;
  if (first === undefined) return;
  const description = `Starts one of the operator's workflows on the project's workspace. It spends money. ${FOLLOW}`;
  const inputSchema = z.strictObject({
    workflow: z.enum([first, ...rest]),
    goal: text(100_000).default('').describe("Fills {goal} in the workflow's tasks."),
  });
  server.registerTool('start_workflow', { description, inputSchema }, ({ workflow: name, goal }) =>
    outlet.answer(async () => {
      const workflow = workflowPath(root, name);
      return showStart(await jobs.start((oversight) => runWorkflow({ ...oversight, root, workflow, goal })));
    }),
  );
}

function addStartGoal(server: McpServer, workdir: Workdir): void {
  const { scope, jobs, outlet, allowFailing, exam } = workdir;
  const description =
    'Has agents plan, build, test and verify a change to the git repository. A run that passes ends with a new ' +
    `branch, and the checkout is never changed. It spends money. ${FOLLOW}`;
  const inputSchema = z.strictObject({
    goal: filled(100_000).describe('What should be true when the work is done.'),
    extra_checks: checks.describe("Commands that must pass besides the repository's tests. Sandboxed, no network."),
  });
  server.registerTool('start_goal', { description, inputSchema }, ({ goal, extra_checks: extra }) =>
    outlet.answer(async () => {
      const own = workdir.checks ?? findSuites(scope.root).map(({ command }) => command);
      const choices = {
        goal,
        models: { file: workdir.models },
        checks: [...new Set([...own, ...extra])],
        allowFailing,
        exam,
      };
      return showStart(await jobs.start((oversight) => doGoal(oversight, scope.root, choices)));
    }),
  );
}

function addRunTools(server: McpServer, { scope, jobs, outlet }: Workdir): void {
  const { home } = scope;
  server.registerTool(
    'follow_run',
    {
      description:
        "Waits for a run to end, or for wait_seconds, and gives its status and its milestones. Call it again with the answer's `after` while status is running or `more` is true.",
      inputSchema: z.strictObject({
        run_id,
        after: z.int().min(0).default(0),
        wait_seconds: z.int().min(0).max(300).default(30),
      }),
      annotations: READS,
    },
    ({ run_id: name, after, wait_seconds: seconds }, { signal }) =>
      outlet.answer(async () => {
        const id = resolveRunId(home, name);
        const page = await readPage(home, id, after, abortAfter(seconds, signal));
        const { status, spend, log_head: head } = await readView(home, id);
        // A caller that hears of the end may start another run at once, so the share must be back by then.
        if (status !== 'running') await jobs.find(id)?.ended;
        return {
          run_id: id,
          status,
          ...page,
          more: page.more || (status !== 'running' && head.seq > page.after),
          spend,
        };
      }, MAX_EVENT_TEXT),
  );
  server.registerTool(
    'read_report',
    {
      description:
        'What a run came to: status, answer or branch, the evidence for each phase, and spend. Only `passed` is verified work; `answered` means that the goal was taken for a question, and nothing was changed. Pass `for_the_operator` and `inbox` on to the person you work for: only they can answer, approve, dismiss, arbitrate, raise a budget or resume.',
      inputSchema: z.strictObject({ run_id }),
      annotations: READS,
    },
    ({ run_id: name }) =>
      outlet.answer(async () => {
        const id = resolveRunId(home, name);
        const report = await readView(home, id);
        if (report.status !== 'running') await jobs.find(id)?.ended;
        return showReport(report, scope);
      }),
  );
  server.registerTool(
    'stop_run',
    {
      description: 'Stops a run that this server started. Its work is kept, and the operator can resume it.',
      inputSchema: z.strictObject({ run_id }),
      annotations: { destructiveHint: false, openWorldHint: false },
    },
    ({ run_id: name }) =>
      outlet.answer(async () => {
        const id = resolveRunId(home, name);
        const job = jobs.find(id);
        if (!job) throw new OperatorError('mcp.not_running', `This server has no run ${id} under way.`);
        job.stop();
        await job.ended;
        return showReport(await readView(home, id), scope);
      }),
  );
}

/** `AbortSignal.any` holds its sources weakly, so a bare `AbortSignal.timeout` may be collected before it fires. */
function abortAfter(seconds: number, signal: AbortSignal): AbortSignal {
  const timer = new AbortController();
  setTimeout(() => timer.abort(), seconds * 1000).unref();
  return AbortSignal.any([timer.signal, signal]);
}

function addVerify(server: McpServer, workdir: Workdir): void {
  const { scope, jobs, outlet } = workdir;
  const subject = scope.kind === 'project' ? "the project's workspace" : 'the checkout, uncommitted changes included,';
  const description =
    `Has an independent model judge ${subject} against claims, on a copy. Only status \`verified\` is success. ` +
    'With no claims and no description, it reports the regressions that it can reproduce. It spends money, and can take minutes.';
  const inputSchema = z.strictObject({
    claims: z.array(filled(10_000)).min(1).max(500).optional().describe('What must be true, one statement each.'),
    description: filled(200_000).optional().describe("In place of claims: a pull request's description."),
    checks: checks.describe("Commands that must exit with 0 besides the repository's tests. Sandboxed, no network."),
    base: filled(200)
      .optional()
      .describe('A commit or branch. The change is what differs from the merge base with it.'),
  });
  server.registerTool('verify', { description, inputSchema }, (args, { signal, sendNotification, _meta }) =>
    outlet.answer(async () => {
      const models = modelsToVerifyWith(scope, workdir.models);
      const request = {
        workspace: folderToVerify(scope),
        claims: args.claims,
        description: args.description,
        base: args.base,
        models,
        allowNetwork: false,
        checks: workdir.checks,
        extraChecks: [...new Set(args.checks)],
      };
      let progress = 0;
      const onEvent = (message: string): void => {
        if (_meta?.progressToken === undefined) return;
        const params = { progressToken: _meta.progressToken, progress: ++progress, message };
        sendNotification({ method: 'notifications/progress', params }).catch(() => undefined);
      };
      const { report, path } = await jobs.carry((oversight) => verifyClaims(request, oversight), { signal, onEvent });
      return showVerification(report, relative(scope.root, path), scope);
    }),
  );
}
