/** Whether a plan may run. Each fault is worded for the orchestrator, which can correct it. */
import type { Packet } from '../../core/plan.ts';
import type { Ledger } from '../../core/project.ts';
import { ancestorsOf, findCycle } from '../../graph/packets.ts';
import { type ChangeRules, judgeChange } from '../../policy/authority/changes.ts';
import type { Grant } from '../../policy/authority/grant.ts';
import { laneSealsFolder } from '../../policy/authority/ownership.ts';
import { admitCommand } from '../../policy/authority/shell-allowlist.ts';
import { checkDeclaration, declares, findOverlaps } from '../../policy/authority/writes.ts';

const ID = /^[A-Za-z0-9][\w-]{0,63}$/;
const MAX_FAULTS = 12;
const SOME_FILE = { kind: 'file', mode: 0o644, size: 0, hash: '' } as const;

export interface PlanLimits {
  readonly maxPackets: number;
  /** What the phase grants each worker. The first takes packets that name none. */
  readonly grants: readonly Grant[];
  readonly rules: ChangeRules;
  /** Whether a path is a folder in the code that the plan starts from. */
  isFolder(path: string): boolean;
  /** The ids of packets that passed in earlier plans. */
  readonly passed: ReadonlySet<string>;
  /** The orchestrator has read text that the quarantine flagged. */
  readonly flagged: boolean;
}

export function checkPlan(packets: readonly Packet[], limits: PlanLimits): string[] {
  if (packets.length > limits.maxPackets) {
    return [`Too many packets: ${packets.length}, and the most is ${limits.maxPackets}. Join related work.`];
  }
  const own = packets.flatMap((packet) =>
    checkPacket(packet, limits).map((fault) => `${packet.id.slice(0, 64)}: ${fault}`),
  );
  const graph = checkGraph(packets, limits.passed);
  const faults = [...graph, ...own];
  return (faults.length > 0 ? faults : checkOverlaps(packets)).slice(0, MAX_FAULTS);
}

function checkGraph(packets: readonly Packet[], passed: ReadonlySet<string>): string[] {
  const faults: string[] = [];
  const ids = new Set(packets.map(({ id }) => id));
  // Proofs are kept in folders named after packets, and some disks ignore case.
  const folded = new Set<string>();
  for (const { id, needs } of packets) {
    if (folded.has(id.toLowerCase())) faults.push(`Two packets have the id ${id}.`);
    folded.add(id.toLowerCase());
    for (const need of needs)
      if (!ids.has(need) && !passed.has(need)) faults.push(`${id} needs ${need}, which is no packet.`);
  }
  const cycle = findCycle(packets);
  return cycle ? [`The needs form a cycle: ${cycle.join(' -> ')}.`, ...faults] : faults;
}

function checkPacket({ id, task, acceptance, writes, checks, agent }: Packet, limits: PlanLimits): string[] {
  const { grants } = limits;
  const grant = agent === undefined ? grants[0] : grants.find((each) => each.agent === agent);
  if (!grant)
    return [`unknown agent ${JSON.stringify(agent)}. The workers are ${grants.map((each) => each.agent).join(', ')}.`];
  const faults = [
    !ID.test(id) && 'an id is up to 64 letters, digits, _ and -.',
    !task.trim() && 'the task is blank.',
    (acceptance.length === 0 || acceptance.some((item) => !item.trim())) &&
      'give acceptance criteria, none of them blank.',
    ...writes.map((entry) => checkWrite(entry, grant, limits)),
    ...checks.map((command) => checkCommand(command, grant, limits.flagged)),
  ];
  return faults.filter((fault) => typeof fault === 'string');
}

function checkWrite(entry: string, grant: Grant, { rules, isFolder }: PlanLimits): string | undefined {
  const invalid = checkDeclaration(entry);
  if (invalid) return `writes ${JSON.stringify(entry)}: ${invalid}`;
  const beyond = `writes ${JSON.stringify(entry)} is beyond this phase's authority`;
  if (!entry.endsWith('/')) {
    if (isFolder(entry)) return `writes ${JSON.stringify(entry)} is a folder. To cover what it holds, end it with /.`;
    const refusal = judgeChange(grant, rules, { path: entry, after: SOME_FILE });
    return refusal && `${beyond}: ${refusal.detail}`;
  }
  const folder = entry.slice(0, -1);
  const outside = grant.writes.find(
    (list) =>
      !declares(
        list.filter((each) => each.endsWith('/')),
        `${entry}any`,
      ),
  );
  if (outside) return `${beyond}, which covers only: ${outside.join(', ') || 'nothing'}.`;
  return isSealed(folder, grant, rules.ledger)
    ? `${beyond}: nothing in it may be written by ${grant.agent}.`
    : undefined;
}

function isSealed(folder: string, { agent, protect }: Grant, { lanes }: Ledger): boolean {
  return (
    /(^|\/)\.git(\/|$)/i.test(folder) ||
    laneSealsFolder(lanes, agent, folder) ||
    protect.some((each) => each.coversFolder(folder))
  );
}

/** A packet's check is a model's command, so it gets only the shell that the worker has. */
function checkCommand(command: string, grant: Grant, flagged: boolean): string | undefined {
  const { shell, deniedTools, approvedTools, network } = grant;
  if (deniedTools.includes('run_shell')) return 'this phase runs no commands of yours. Leave checks empty.';
  if (flagged && network !== false && !approvedTools.includes('run_shell')) {
    return 'checks would have the network, and you have read text that looks like a prompt injection. Leave checks empty.';
  }
  if (!command.trim() || command.includes('\0')) return 'a check is blank.';
  const admitted = shell === 'any' ? undefined : admitCommand(shell, command);
  return admitted?.kind === 'refusal' ? `a check is refused: ${admitted.detail}` : undefined;
}

function checkOverlaps(packets: readonly Packet[]): string[] {
  const ancestors = ancestorsOf(packets);
  const follows = (later: string, earlier: string): boolean => ancestors.get(later)?.has(earlier) ?? false;
  const faults: string[] = [];
  for (const [at, later] of packets.entries()) {
    for (const earlier of packets.slice(0, at)) {
      if (faults.length >= MAX_FAULTS) return faults;
      if (follows(later.id, earlier.id) || follows(earlier.id, later.id)) continue;
      const [overlap] = findOverlaps([earlier, later].map(({ id, writes }) => ({ name: id, writes })));
      if (!overlap) continue;
      const { left_phase, left, right_phase, right } = overlap;
      faults.push(
        `Writes overlap: ${left_phase} has ${left} and ${right_phase} has ${right}. Make one need the other, or give the path to one.`,
      );
    }
  }
  return faults;
}
