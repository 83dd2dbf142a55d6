/** One start of an outside agent: from a fresh copy of the workdir, to its edits being back there. */

import { hasStash } from '../../change/git-folders.ts';
import { noSandbox, notConfined } from '../../change/operate.ts';
import type { EndCause } from '../../core/events/outside.ts';
import { type Halt, isHalt } from '../../core/halt.ts';
import { nameAgent, type OutsideAgent } from '../../core/outside-agent.ts';
import { type Exit, exitSchema, type Taken } from '../../core/results/outside.ts';
import { keys } from '../../core/steps.ts';
import { openGateway } from '../../egress/gateway/gateway.ts';
import { actorOf } from '../../policy/authority/grant.ts';
import { quarantineFenced } from '../../policy/injection/quarantine.ts';
import { protocolsOf } from '../../presets/protocols.ts';
import type { Assignment } from '../loop/assignment.ts';
import { hasHeardAll, openHearing } from '../loop/hearing.ts';
import type { AgentServices } from '../services.ts';
import { type Checkpoints, keepCheckpoints } from './checkpoints.ts';
import { forkForAgent, takeEdits } from './edits.ts';
import { withoutLitter } from './litter.ts';
import { admitAgent } from './obstacle.ts';
import { runProcess } from './process.ts';
import { writePrompt } from './prompt.ts';

const LISTEN_MS = 100;

export interface Start {
  readonly agent: OutsideAgent;
  readonly number: number;
  readonly earlier: readonly Taken[];
}

/** It leaves its exit and its edits in the log. A halt means that nothing was started. */
export async function startAgent(
  services: AgentServices,
  assignment: Assignment,
  start: Start,
): Promise<Halt | undefined> {
  const { record, signal, egress, project } = services;
  const { grant, workdir, route, taskClass, attempt, maxSteps } = assignment;
  const key = keys.start(assignment.key, start.number);
  const actor = actorOf(grant);
  signal.throwIfAborted();
  const admission = await services.sandbox();
  if (admission.kind === 'unavailable') return noSandbox(admission.rejections);
  const search = { env: egress.env, workspace: workdir.origin, hasOtherFiles: true };
  const program = admitAgent(start.agent, { ...search, admission, grant });
  if (isHalt(program)) return program;

  let checkpoints: Checkpoints | undefined;
  const gateway = await openGateway(egress, {
    key,
    caller: { ...actor, attempt },
    taskClass,
    route,
    contained: grant.contained !== undefined,
    policy: grant.contained ?? grant.cascade,
    speaks: protocolsOf(start.agent),
    maxTurns: maxSteps,
    onTurn: (): void => checkpoints?.poke(),
  });
  if (isHalt(gateway)) return gateway;

  const { modelId: model, provider } = gateway.endpoint;
  const alt = Math.max(0, project.models.tiers[route.tier]?.indexOf(gateway.endpoint) ?? 0);
  const named = { ...actor, program: nameAgent(start.agent), attempt, start: start.number };
  const ending = new AbortController();
  let stop: Exit['stop'];
  const end = (cause: EndCause): void => ending.abort(cause);
  const interrupt = (): void => end('interrupt');
  let listening: NodeJS.Timeout | undefined;
  const { hash: base } = await workdir.look();
  const copy = forkForAgent(services, assignment, key, base);
  try {
    const workspace = await copy.open();
    const past = { earlier: start.earlier, hasStash: hasStash(services, workspace.root) };
    const { text, flagged } = quarantineFenced(writePrompt(services, assignment, past));
    const flags = flagged.map(({ source, flags }) => ({ kind: 'injection_flag', ...actor, source, flags }) as const);
    await record.emitOnce(key, ...flags, {
      kind: 'outside_agent_started',
      ...named,
      model,
      limit_seconds: project.tools.agentTimeoutSeconds,
    });
    const hearing = openHearing(record, key, grant);
    const prompt = [text, await hearing.before(1)].filter(Boolean).join('\n\n');
    const heard = hearing.heard.at(-1)?.seq;

    listening = setInterval(() => hasHeardAll(record.state, grant, heard) || end('message'), LISTEN_MS);
    signal.addEventListener('abort', interrupt);
    if (signal.aborted) interrupt();
    void gateway.stopped.then((why) => {
      stop = why;
      end(why.stop === 'max_steps' ? 'turns' : 'gateway');
    });
    const event = { kind: 'outside_edits_saved', ...actor, step: key, namespace: workdir.namespace, base } as const;
    checkpoints = keepCheckpoints(services, workspace, {
      withoutLitter: (from, tree) => withoutLitter(assignment, program, from, tree),
      event,
    });
    const { sandbox } = admission;
    const result = await runProcess(
      { services, grant, workdir, name: named.program },
      { sandbox, program, copy: workspace, gateway, effort: route.effort, prompt: `${prompt}\n`, until: ending.signal },
    );
    const finished = result.kind === 'finished' ? result : undefined;
    if (result.kind === 'not_started' && !ending.signal.aborted) stop = notConfined(sandbox, result);
    end(finished?.timedOut ? 'timeout' : 'exit');
    const closed = await gateway.close();

    const cause: EndCause = ending.signal.reason;
    const exitCode = cause === 'exit' ? finished?.exitCode : undefined;
    const output = record.boundary.sieve.sift(finished?.output.trim() ?? '').text;
    const exit = { ...closed, cause, exitCode, output, stop, heard, endpoint: { alt, model, provider } };
    const stashed = hasStash(services, workspace.root) || undefined;
    await record.put(keys.exit(key), exitSchema, exit, [
      await checkpoints.finish(),
      { kind: 'outside_agent_ended', ...named, cause, exit_code: exitCode, turns: closed.turns, output, stashed },
    ]);
    await takeEdits(services, assignment, key, copy);
  } finally {
    clearInterval(listening);
    signal.removeEventListener('abort', interrupt);
    await checkpoints?.stop();
    await gateway.close();
    await copy.close();
  }
  signal.throwIfAborted();
  return undefined;
}
