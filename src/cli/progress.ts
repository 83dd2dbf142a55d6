/** What a run shows while it works, on standard error. */
import { join } from 'node:path';
import type { Preview } from '../app/run-options.ts';
import type { LoggedEvent } from '../core/events.ts';
import type { RunState } from '../core/state.ts';
import type { Claim } from '../core/verdict.ts';
import { hasLiveLine, type Line, printAside, setLiveLine, toned } from './terminal.ts';
import { brief, counted, dollars, grouped, somePaths } from './wording.ts';

export function describePreview({ runId, live, ceiling, spent, endpoints }: Preview): Line[] {
  const width = Math.max(0, ...endpoints.map(({ tier }) => tier.length));
  const tiers = endpoints.map(({ tier, provider, model, input, output }) => {
    const name = `  ${tier.padEnd(width)}  ${provider} ${model}`;
    if (provider === 'mock') return `${name}: free`;
    if (input === 0 && output === 0)
      return toned('warn', `${name}: no price is set, so only the token ceiling binds it`);
    return `${name}: $${input} in, $${output} out per million tokens`;
  });
  const mode = live ? 'LIVE: real models will be called' : 'MOCK: the model is scripted, and nothing is billed';
  const earlier = spent.tokens > 0 ? `, of which ${dollars(spent.usd)} and ${grouped(spent.tokens)} are spent` : '';
  return [
    toned('strong', `Run ${runId}, ${mode}`),
    ...tiers,
    `  Ceiling: ${dollars(ceiling.maxUsd)} and ${counted(ceiling.maxTokens, 'token')}${earlier}`,
  ];
}

/** Gives the listener for one process of a run. */
export function followProgress(): (event: LoggedEvent, state: RunState) => void {
  let doing = '';
  let actor = '';
  return (event: LoggedEvent, { spend }: RunState): void => {
    const spent = `${dollars(spend.total.usd)}, ${counted(spend.total.tokens, 'token')}`;
    if (event.kind === 'phase_start') doing = event.phase;
    if (event.kind === 'role_start') {
      actor = `${event.phase} · ${event.agent}`;
      doing = `${actor} · step 1`;
    }
    if (event.kind === 'model_turn') {
      actor = `${event.phase} · ${event.agent}`;
      const step = `step ${event.step}: ${brief(event.tool_calls.join(', '), 60) || 'no tool call'}`;
      doing = `${actor} · ${step}`;
      if (!hasLiveLine()) printAside([`    ${event.agent} ${step} (${spent})`]);
    }
    if (event.kind === 'loop_finished') doing = `${event.phase} · gate`;
    printAside([...describeWork(event), ...describeTrouble(event)]);
    if (doing) setLiveLine(`  ${doing} · ${spent}`);
  };
}

function describeWork(event: LoggedEvent): Line[] {
  switch (event.kind) {
    case 'sandbox_admitted':
      return [`Sandbox: ${event.backend}`, ...event.notes.map((note) => toned('warn', `  ! ${note}`))];
    case 'phase_start':
      return [toned('strong', `▸ ${event.phase}`)];
    case 'role_start': {
      const { agent, role_kind: role, attempt, route } = event;
      return [
        `  ${agent}${agent === role ? '' : ` (${role})`}, attempt ${attempt}, on ${route.tier} at ${route.effort} effort`,
      ];
    }
    case 'work_landed':
      return [toned('good', `  ✓ landed ${event.phases.join(', ')}: ${counted(event.changed, 'path')} changed`)];
    case 'check':
      if (event.passed) return [toned('good', `  ✓ check "${event.name}" passed`)];
      return [toned('bad', `  ✗ check "${event.name}" failed with exit code ${event.exit_code}`)];
    case 'gate_verdict':
      return describeVerdict(event);
    default:
      return [];
  }
}

function describeVerdict({ passed, attempt, source, reasons, claims = [] }: LoggedEvent<'gate_verdict'>): Line[] {
  const lines = claims.flatMap(describeClaim);
  if (passed)
    return source === 'verifier' ? [...lines, toned('good', `  ✓ the verifier passed attempt ${attempt}`)] : [];
  // A failed check, and each claim, already has its own line.
  const why = source === 'checks' || lines.length > 0 ? '' : `: ${brief(reasons)}`;
  return [...lines, toned('bad', `  ✗ attempt ${attempt} failed the gate${why}`)];
}

function describeClaim({ claim, status, evidence }: Claim): Line[] {
  return [`    [${status}] ${brief(claim)}`, toned('quiet', `          ${brief(evidence)}`)];
}

function describeTrouble(event: LoggedEvent): Line[] {
  const notice = describeNotice(event);
  return notice === undefined ? [] : [toned('warn', `  ! ${notice}`)];
}

function describeNotice(event: LoggedEvent): string | undefined {
  switch (event.kind) {
    case 'model_retry':
      return `${event.model}: ${event.cause.replace('_', ' ')}; trying again in ${Math.ceil(event.wait_ms / 1000)} s`;
    case 'model_failure':
      return `${event.model}: ${brief(event.detail)}`;
    case 'refusal':
      return `refused ${brief(event.tool, 60)} for ${event.agent} (${event.error}): ${brief(event.detail)}`;
    case 'consent_declined':
      return `${event.agent} declined the task: ${brief(event.reason)}`;
    case 'loop_finished':
      return event.stop === 'complete' || event.stop === 'declined'
        ? undefined
        : `${event.agent} stopped: ${event.stop}`;
    case 'workspace_adopted':
      return event.changed > 0 ? `kept your edits to ${somePaths(event.paths, event.changed)}` : undefined;
    case 'workspace_restored': {
      if (event.changed === 0) return undefined;
      const copies = event.saved ? `; what they held is saved in ${join(event.saved, '/')}` : '';
      return `undid an interrupted step by restoring ${somePaths(event.paths, event.changed)}${copies}`;
    }
    case 'changes_undone': {
      const copies = event.saved ? `; what they held is saved in ${join(event.saved, '/')}` : '';
      return `undid what ${event.operation} did to ${somePaths(event.paths, event.changed)}${copies}`;
    }
    case 'change_request':
      return `${event.agent} asks for a change to ${brief(event.path)} (${event.ref}): ${brief(event.description)}`;
    case 'inward_manifest_divergence':
      return `the project differs from ${event.manifest}: ${brief(event.problems.join('; '))}`;
    case 'operation_abandoned':
      return `the interrupted step ${event.step} cannot be undone, because another run has used the workspace since`;
    case 'log_repaired':
      return `set aside a half-written end of the log, as ${event.saved} in the run's folder`;
    default:
      return undefined;
  }
}
