/** What dispatch lends a tool for one call. Every way to read or change a workspace leads through its guards. */

import { findDoubt, operateCommand, operateExternal, operateWrite } from '../change/operate.ts';
import type { Operation } from '../change/operation.ts';
import { describeUndone, type Settlement } from '../change/settle.ts';
import { unreadableTest } from '../change/unreadable.ts';
import { ledgerAt } from '../change/workdir.ts';
import { clip } from '../core/clip.ts';
import type { RunEvent } from '../core/events.ts';
import type { Halt } from '../core/halt.ts';
import { type Refusal, refuse } from '../core/refusal.ts';
import type { DraftExam, Exam } from '../core/results/exam.ts';
import { judgeChange, refuseUnreadable } from '../policy/authority/changes.ts';
import type { Glob } from '../policy/authority/glob.ts';
import { actorOf, type Grant } from '../policy/authority/grant.ts';
import { decideWrite } from '../policy/authority/ownership.ts';
import { keepRealValues } from '../policy/secrets/real-values.ts';
import type { Command } from '../sandbox/sandbox.ts';
import type { Step } from '../store/recorder.ts';
import type { Workspace } from '../workspace/workspace.ts';
import type { ToolContext } from './tool.ts';

const MAX_COMMAND_OUTPUT_BYTES = 20_000;
/** Has folders mounted read-only. Dependency folders need that, because no diff covers them. */
const EVERY_FOLDER: Glob = {
  pattern: '(every folder)',
  coversFolder: (): boolean => true,
  matches: (): boolean => false,
  leadsThrough: (): boolean => false,
  reachesBelow: (): boolean => true,
};

export interface Lent extends Pick<ToolContext, 'sightings' | 'claimsWanted' | 'exam' | 'said' | 'checkPlan'> {
  tryExam?(draft: DraftExam, step: Step): Promise<Exam | Refusal | Halt>;
}

/** A halt is added to `halts`, and the tool sees only a refusal. */
export function contextFor(
  operation: Operation,
  { sightings, claimsWanted, exam, said, checkPlan, tryExam }: Lent,
  halts: Halt[],
): ToolContext {
  const { services, grant, workdir, step, name } = operation;
  let isUnreadable = (_path: string): boolean => true;

  function stop(halt: Halt): Refusal {
    halts.push(halt);
    return refuse(halt.stop === 'environment' ? 'sandbox_unavailable' : 'tool_exception', halt.summary);
  }

  /** A breach replaces the call's result. Lesser refusals are logged beside it. */
  function noteSettlement({ halt, refusals: [undone] }: Settlement): Refusal | undefined {
    if (halt) halts.push(halt);
    else if (undone) step.emit(refusalEvent(grant, name, undone));
    return halt && undone;
  }

  async function confine(bound: Grant, command: Command): ReturnType<ToolContext['execute']> {
    const result = await operateCommand({ ...operation, grant: bound }, command);
    if (result.kind === 'halt') return stop(result);
    return noteSettlement(result.settlement) ?? { ...result, notice: describeUndone(result.settlement) };
  }

  return {
    grant,
    key: step.key,
    signal: services.signal,
    sightings,
    claimsWanted,
    exam,
    said,
    checkPlan,
    tryExam:
      tryExam &&
      (async (draft): Promise<Exam | Refusal> => {
        const tried = await tryExam(draft, step);
        return tried.kind === 'halt' ? stop(tried) : tried;
      }),
    emit: step.emit,
    async workspace(): Promise<Workspace> {
      const workspace = await workdir.open();
      isUnreadable = unreadableTest(services, workspace);
      return workspace;
    },
    refuseRead: (path: string): Refusal | undefined => (isUnreadable(path) ? refuseUnreadable(path) : undefined),
    keepRealValues: (text: string, file: () => string): string =>
      keepRealValues(services.record.boundary.sieve, text, file),
    ownerOf: (path: string): string | null => decideWrite(ledgerAt(services, workdir), grant.agent, path).owner,
    barOn(path: string): string | undefined {
      const rules = { ledger: { ...ledgerAt(services, workdir), claims: new Map() }, claiming: false, isUnreadable };
      // Another plan can give a packet other writes, within the phase's.
      const writes = grant.packet === undefined ? grant.writes : grant.writes.slice(0, -1);
      return judgeChange({ ...grant, writes }, rules, { path })?.error;
    },
    execute(run): ReturnType<ToolContext['execute']> {
      const timeoutSeconds = services.project.tools.commandTimeoutSeconds;
      return confine(grant, { run, timeoutSeconds, maxOutputBytes: MAX_COMMAND_OUTPUT_BYTES });
    },
    serve: (command, { readOnly }): ReturnType<ToolContext['serve']> =>
      confine(readOnly ? { ...grant, writes: [[]], protect: [...grant.protect, EVERY_FOLDER] } : grant, command),
    async external(call): ReturnType<ToolContext['external']> {
      const doubt = findDoubt(operation);
      if (doubt) return stop(doubt);
      const [result, settlement] = await operateExternal(operation, call);
      const breach = noteSettlement(settlement);
      if (breach) return breach;
      const notice = describeUndone(settlement);
      return notice && result.kind === 'output' ? { ...result, content: `${result.content}\n[${notice}]` } : result;
    },
    async write(path, content, replaces): ReturnType<ToolContext['write']> {
      const result = await operateWrite(operation, { path, content, replaces });
      if (result.kind === 'refusal') return result;
      if (result.halt) halts.push(result.halt);
      return result.refusals[0];
    },
  };
}

export function refusalEvent(grant: Grant, tool: string, { error, boundary, detail, why }: Refusal): RunEvent {
  return {
    kind: 'refusal',
    ...actorOf(grant),
    tool: tool.slice(0, 80),
    error,
    boundary,
    detail: clip(detail, 2000),
    why,
  };
}
