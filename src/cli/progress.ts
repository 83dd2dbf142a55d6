/** What a run shows while it works, on standard error. */

import type { LoggedEvent } from '../core/events.ts';
import { isCostUnknown } from '../core/spend.ts';
import type { RunState } from '../core/state.ts';
import type { Claim } from '../core/verdict.ts';
import { wordAs } from '../reports/meanings.ts';
import { describePolicy, readPolicy } from '../reports/routing.ts';
import { brief, cost, counted, dollars, grouped } from '../reports/wording.ts';
import type { Preview } from '../run/options.ts';
import { hasLiveLine, type Line, printAside, setLiveLine, toned } from './terminal.ts';

export function describePreview({ runId, live, ceiling, spent, endpoints }: Preview): Line[] {
  const width = Math.max(0, ...endpoints.map(({ tier }) => tier.length));
  const tiers = endpoints.map((endpoint) => describeEndpoint(endpoint, width));
  const mode = live ? 'LIVE: real models will be called' : 'MOCK: the model is scripted, and nothing is billed';
  const used = spent.costUnknown
    ? `${grouped(spent.tokens)} tokens are spent, ${cost(spent.usd, true)}`
    : `${dollars(spent.usd)} and ${grouped(spent.tokens)} are spent`;
  const earlier = spent.tokens > 0 ? `, of which ${used}` : '';
  return [
    toned('strong', `Run ${runId}, ${mode}`),
    ...tiers,
    `  Ceiling: ${describeCeiling(ceiling, endpoints)}${earlier}`,
  ];
}

function describeEndpoint(endpoint: Preview['endpoints'][number], width: number): Line {
  const { tier, provider, model, input, output, priced, costUnknown } = endpoint;
  const name = `  ${tier.padEnd(width)}  ${provider} ${model}`;
  const rates = `$${input} in, $${output} out per million tokens`;
  if (provider === 'mock') return `${name}: free`;
  if (!priced && input === 0 && output === 0) {
    const consequence = `${costUnknown ? 'its cost is unknown and ' : ''}only the token ceiling binds it`;
    return toned('warn', `${name}: no price is set, so ${consequence}`);
  }
  if (costUnknown) return toned('warn', `${name}: half of its price is set, so its cost is unknown: at least ${rates}`);
  return `${name}: ${rates}`;
}

function describeCeiling({ maxUsd, maxTokens }: Preview['ceiling'], endpoints: Preview['endpoints']): string {
  const tokens = counted(maxTokens, 'token');
  if (!endpoints.some(({ costUnknown }) => costUnknown)) return `${dollars(maxUsd)} and ${tokens}`;
  const countsDollars = endpoints.some(({ input, output }) => input + output > 0);
  return countsDollars ? `${dollars(maxUsd)} for what has a price, and ${tokens}` : tokens;
}

/** Gives the listener for one process of a run. */
export function followProgress(): (event: LoggedEvent, state: RunState) => void {
  let doing = '';
  let actor = '';
  return (event: LoggedEvent, { spend, configured }: RunState): void => {
    // A run of `do` lands in a private copy, which means nothing to its operator.
    if (event.kind === 'work_landed' && (configured?.workflow === 'do' || event.phases.length === 0)) return;
    const spent = `${cost(spend.total.usd, isCostUnknown(spend))}, ${counted(spend.total.tokens, 'token')}`;
    if (event.kind === 'phase_start') doing = event.phase;
    const packet = 'packet' in event ? event.packet : undefined;
    if (event.kind === 'role_start') {
      actor = `${packet ?? event.phase} · ${event.agent}`;
      doing = `${actor} · step 1`;
    }
    if (event.kind === 'model_turn') {
      actor = `${packet ?? event.phase} · ${event.agent}`;
      const step = `step ${event.step}: ${brief(event.tool_calls.join(', '), 60) || 'no tool call'}`;
      doing = `${actor} · ${step}`;
      if (!hasLiveLine()) printAside(tagged(packet, [`    ${event.agent} ${step} (${spent})`]));
    }
    if (event.kind === 'loop_finished') doing = `${packet ?? event.phase} · gate`;
    printAside([...describePlan(event), ...tagged(packet, [...describeWork(event), ...describeTrouble(event)])]);
    if (doing) setLiveLine(`  ${doing} · ${spent}`);
  };
}

/** Packets work at once, so each of their lines says whose it is. */
function tagged(packet: string | undefined, lines: Line[]): Line[] {
  if (packet === undefined) return lines;
  const tag = (text: string): string => `  [${packet}]${text.slice(1)}`;
  return lines.map((line) => (typeof line === 'string' ? tag(line) : { ...line, text: tag(line.text) }));
}

function describePlan(event: LoggedEvent): Line[] {
  switch (event.kind) {
    case 'baseline':
      return [
        `  Before any work, ${event.passed ? 'the checks pass' : `these checks fail: ${event.failed.join(', ')}`}`,
      ];
    case 'plan_submitted':
      return [
        toned('strong', `  Plan ${event.plan}${event.kept.length > 0 ? `, keeping ${event.kept.join(', ')}` : ''}:`),
        ...event.packets.map(({ id, task, needs }) => {
          return `    ${id}${needs.length > 0 ? ` (after ${needs.join(', ')})` : ''}: ${brief(task, 120)}`;
        }),
      ];
    case 'new_tests':
      return [`  On the old code with the new tests, the checks ${event.on_base === 'pass' ? 'pass' : 'fail'}`];
    case 'plan_setback':
      return [toned('warn', `  ! plan ${event.plan} fell short: ${brief(event.summary)}`)];
    case 'packet_done':
      if (event.status === 'passed') return [toned('good', `  ✓ packet ${event.packet} passed`)];
      return [toned('bad', `  ✗ packet ${event.packet} stopped: ${brief(event.halt?.summary ?? event.status)}`)];
    case 'packets_merged':
      return event.parts.length > 0 ? [`  Merged ${event.parts.map(({ id }) => id).join(', ')}`] : [];
    default:
      return [];
  }
}

function describeWork(event: LoggedEvent): Line[] {
  switch (event.kind) {
    case 'sandbox_admitted':
      return [`Sandbox: ${event.backend}`, ...event.notes.map((note) => toned('warn', `  ! ${note}`))];
    case 'phase_start':
      return [toned('strong', `▸ ${event.phase}`)];
    case 'phase_policy':
      return [`  ${event.phase}: ${describePolicy(readPolicy(event))}`];
    case 'role_start': {
      const { agent, role_kind: role, attempt, route } = event;
      return [
        `  ${agent}${agent === role ? '' : ` (${role})`}, attempt ${attempt}, on ${route.tier} at ${route.effort} effort`,
      ];
    }
    case 'work_landed':
      return [toned('good', `  ✓ landed ${event.phases.join(', ')}: ${counted(event.changed, 'path')} changed`)];
    case 'check':
      // These ran on the old code, and the event that follows says what they showed.
      if (event.purpose === 'baseline' || event.purpose === 'new_tests') return [];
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
  const notice = wordAs('notice', event) ?? wordAs('move', event) ?? wordAs('guard', event);
  return notice === undefined ? [] : [toned('warn', `  ! ${notice}`)];
}
