/** What a run shows while it works, on standard error. */

import { findContender } from '../core/contenders.ts';
import type { LoggedEvent } from '../core/events.ts';
import { isCostUnknown } from '../core/spend.ts';
import type { RunState } from '../core/state.ts';
import { isComparison } from '../core/steps.ts';
import type { Claim } from '../core/verdict.ts';
import { describeAgents } from '../reports/agents.ts';
import { describeChoice } from '../reports/best-of-wording.ts';
import { describeCounts, isOnBrokenCode, placeOfCheck, statusOfCheck } from '../reports/checks.ts';
import { wordAs } from '../reports/meanings.ts';
import { describeEnd, describeStart } from '../reports/outside-agents.ts';
import { describeCeiling, describePrice } from '../reports/prices.ts';
import { describePolicy, readPolicy } from '../reports/routing.ts';
import { brief, cost, counted, dollars, grouped, namePaths } from '../reports/wording.ts';
import type { Preview } from '../run/options.ts';
import { hasLiveLine, type Line, printAside, setLiveLine, toned } from './terminal.ts';

export function describePreview({ runId, live, ceiling, spent, endpoints, agents }: Preview): Line[] {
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
    ...describeAgents(agents).map((line) => `  Agent ${line}`),
    `  Ceiling: ${describeCeiling(ceiling, endpoints)}${earlier}`,
  ];
}

function describeEndpoint(endpoint: Preview['endpoints'][number], width: number): Line {
  const { text, doubtful } = describePrice(endpoint);
  const line = `  ${endpoint.tier.padEnd(width)}  ${endpoint.provider} ${endpoint.model}: ${text}`;
  return doubtful ? toned('warn', line) : line;
}

/** Gives the listener for one process of a run. */
export function followProgress(): (event: LoggedEvent, state: RunState) => void {
  let doing = '';
  let actor = '';
  /** The phases in which a verifier has been asked since the last verdict. */
  const asked = new Set<string>();
  /** The checks that are known to have passed before the work. */
  let sound: ((name: string) => boolean) | undefined;
  return (event: LoggedEvent, { spend, configured, phases, lineups }: RunState): void => {
    // A run of `do` lands in a private copy, which means nothing to its operator.
    if (event.kind === 'work_landed' && (configured?.workflow === 'do' || event.phases.length === 0)) return;
    if (event.kind === 'role_start' && event.role_kind === 'verifier') asked.add(event.phase);
    if (event.kind === 'gate_verdict') {
      const isFresh = asked.delete(event.phase);
      const hasPackets = [...phases.keys()].some((name) => name.startsWith(`${event.phase}/`));
      // The gate of a plan's only packet is the phase's, which then logs the same verdict.
      if (event.passed && !event.packet && hasPackets && !isFresh) return;
    }
    const spent = `${cost(spend.total.usd, isCostUnknown(spend))}, ${counted(spend.total.tokens, 'token')}`;
    if (event.kind === 'phase_start') doing = event.phase;
    const contender = findContender({ lineups }, event);
    const own = 'packet' in event ? event.packet : undefined;
    const packet = contender ? `${contender.lineup.packet} #${contender.number}` : own;
    if (event.kind === 'role_start') {
      actor = `${packet ?? event.phase} · ${event.agent}`;
      doing = `${actor} · step 1`;
    }
    if (event.kind === 'model_turn') {
      actor = `${packet ?? event.phase} · ${event.agent}`;
      const step = `step ${event.step}: ${brief(event.tool_calls.join(', '), 60) || 'plain text'}`;
      doing = `${actor} · ${step}`;
      if (!hasLiveLine()) printAside(tagged(packet, [`    ${event.agent} ${step} (${spent})`]));
    }
    if (event.kind === 'loop_finished') doing = `${packet ?? event.phase} · gate`;
    if (event.kind === 'baseline') sound = (name: string): boolean => !event.failed.includes(name);
    const work = event.kind === 'check' ? describeCheck(event, sound?.(event.name) ?? false) : describeWork(event);
    printAside([...describePlan(event), ...tagged(packet, [...work, ...describeTrouble(event)])]);
    if (doing) setLiveLine(`  ${doing} · ${spent}`);
  };
}

/** Packets and contenders work at once, so each of their lines says whose it is. */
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
        ...(event.failing_tests?.changed ? [`    Failing tests: ${namePaths(event.failing_tests)}`] : []),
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
    case 'exam_set':
      return [`  The exam has ${counted(event.claims.length, 'claim')} and ${counted(event.probes.length, 'probe')}`];
    case 'plan_setback':
      return [toned('warn', `  ! plan ${event.plan} fell short: ${brief(event.summary)}`)];
    case 'packet_done':
      if (event.status === 'passed') return [toned('good', `  ✓ packet ${event.packet} passed`)];
      if (event.halt?.stop === 'work_held')
        return [toned('warn', `  ! packet ${event.packet} waits for your approval`)];
      return [toned('bad', `  ✗ packet ${event.packet} stopped: ${brief(event.halt?.summary ?? event.status)}`)];
    case 'contenders_started':
      return [
        toned('strong', `  ${event.contenders.length} contenders work on ${event.packet}:`),
        ...event.contenders.map(({ program }, at) => `    #${at + 1} ${brief(program, 120)}`),
      ];
    case 'contenders_screened':
      return event.results
        .filter(({ screening }) => screening !== 'sound')
        .map(({ contender, detail }) => `  [${event.packet} #${contender}] · out: ${brief(detail)}`);
    case 'contender_chosen':
      return [`  [${event.packet}] ${describeChoice(event)}`];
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
      if (isComparison(event.key))
        return [`  ${agent} compares the contenders, on ${route.tier} at ${route.effort} effort`];
      if (role === 'examiner') return [`  ${agent} sets the exam, on ${route.tier} at ${route.effort} effort`];
      return [
        `  ${agent}${agent === role ? '' : ` (${role})`}, attempt ${attempt}, on ${route.tier} at ${route.effort} effort`,
      ];
    }
    case 'outside_agent_started':
      return [`  ${describeStart(event)}`];
    case 'outside_agent_ended':
      return [event.exit_code === 0 ? `  ${describeEnd(event)}` : toned('warn', `  ! ${describeEnd(event)}`)];
    case 'work_landed':
      return [toned('good', `  ✓ landed ${event.phases.join(', ')}: ${counted(event.changed, 'path')} changed`)];
    case 'probe_run':
      return describeProbe(event);
    case 'exam_marked':
      return event.withdrawn.map(({ probe }) => toned('warn', `  ! probe ${probe} is withdrawn`));
    case 'gate_verdict':
      return describeVerdict(event);
    default:
      return [];
  }
}

/** Whether a failed test is excused, or was changed on purpose, is for the verdict to say. */
function describeCheck(event: LoggedEvent<'check'>, passedBefore: boolean): Line[] {
  const { purpose, passed, tests, exit_code } = event;
  // The event that follows says what it showed.
  if (purpose === 'baseline') return [];
  const [name, place] = [`check "${event.name}"`, placeOfCheck(event)];
  const status = statusOfCheck(event, true).replaceAll('_', ' ');
  if (place) return [`  · ${name} ${place}: ${tests && status !== 'fails as hoped' ? describeCounts(tests) : status}`];
  if (passed) return [toned('good', `  ✓ ${name} passed`)];
  if (tests && tests.failed > 0 && !passedBefore) return [`  · ${name}: ${describeCounts(tests)}`];
  return [toned('bad', `  ✗ ${name} failed with exit code ${exit_code}`)];
}

function describeProbe(event: LoggedEvent<'probe_run'>): Line[] {
  const { probe, passed } = event;
  // There the code was broken on purpose, so a failure is no fault of the work.
  if (isOnBrokenCode(event)) return [];
  return [passed ? toned('good', `  ✓ probe ${probe} passed`) : toned('bad', `  ✗ probe ${probe} failed`)];
}

function describeVerdict({ passed, attempt, source, reasons, claims = [] }: LoggedEvent<'gate_verdict'>): Line[] {
  const lines = claims.flatMap(describeClaim);
  if (passed)
    return source === 'verifier' ? [...lines, toned('good', `  ✓ the verifier passed attempt ${attempt}`)] : [];
  // Each claim already has its own line, and all but the first line about checks is their output.
  const gist = source === 'checks' ? (reasons.split('\n', 1)[0] ?? '') : reasons;
  const why = claims.some(({ status }) => status !== 'met') ? '' : `: ${brief(gist)}`;
  return [...lines, toned('bad', `  ✗ attempt ${attempt} failed the gate${why}`)];
}

function describeClaim({ claim, status, evidence }: Claim): Line[] {
  return [`    [${status}] ${brief(claim)}`, toned('quiet', `          ${brief(evidence)}`)];
}

function describeTrouble(event: LoggedEvent): Line[] {
  const notice = wordAs('notice', event) ?? wordAs('move', event) ?? wordAs('guard', event);
  return notice === undefined ? [] : [toned('warn', `  ! ${notice}`)];
}
