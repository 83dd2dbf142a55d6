/** What became of each contender of a packet, and why one was chosen. */

import type { Contender, Lineup } from '../core/contenders.ts';
import { findLineup, hasEnded } from '../core/contenders.ts';
import type { Chooser, Screening } from '../core/events/best-of.ts';
import type { Spend } from '../core/spend.ts';
import { sumOf } from '../core/spend.ts';
import type { RunState } from '../core/state.ts';

/** `chosen` waits for the gate or the operator, `rejected` failed the gate, and `finished` has not been compared yet. */
type Standing = 'won' | 'chosen' | 'rejected' | 'lost' | 'finished' | 'running' | 'interrupted';

export interface ContenderReport {
  readonly number: number;
  /** The outside agent, or the role of our own worker. */
  readonly agent: string;
  readonly result: Standing | Exclude<Screening, 'sound'>;
  /** Why tests and probes ruled its first attempt out. */
  readonly detail: string | null;
  /** What its worker spent, retries included. */
  readonly usd: number;
  readonly tokens: number;
  /** The name under which `harnessie diff` shows its edits. */
  readonly diff: string;
}

export interface BestOfReport {
  readonly packet: string;
  readonly plan: number;
  readonly contenders: readonly ContenderReport[];
  /** The contender whose work is the packet's. */
  readonly choice: { readonly contender: number; readonly by: Chooser; readonly reason: string } | null;
}

export function reportBestOf(state: RunState, phase: string, unfinished: 'running' | 'interrupted'): BestOfReport[] {
  return state.lineups
    .filter((lineup) => lineup.phase === phase)
    .map((lineup) => {
      const choice = lineup.choices.at(-1);
      const isLive = findLineup(state, lineup) === lineup && !lineup.done;
      return {
        packet: lineup.packet,
        plan: lineup.plan,
        contenders: lineup.contenders.map((contender) => ({
          number: contender.number,
          agent: contender.program,
          result: nameResult(contender, isLive ? unfinished : 'interrupted'),
          detail: contender.screened?.detail || null,
          ...sumOf([contender.spent, ...listCutOff(state.spend, contender)]),
          diff: nameContender(state, contender),
        })),
        choice: choice ? { contender: choice.contender, by: choice.by, reason: choice.reason } : null,
      };
    });
}

function listCutOff({ cutOff }: Spend, { namespace }: Contender): Spend['cutOff'] {
  return cutOff.filter(({ key }) => key.startsWith(`${namespace}/`));
}

/** It names the plan only where a later one has a packet of the same id. */
export function nameContender(state: RunState, { lineup, number }: Contender): string {
  const plan = findLineup(state, lineup) === lineup ? '' : `/plan-${lineup.plan}`;
  return `${lineup.phase}/${lineup.packet}${plan}/contender-${number}`;
}

function nameResult({ lineup, number, screened, stop }: Contender, unfinished: Standing): ContenderReport['result'] {
  if (!screened) return stop === 'complete' || stop === 'declined' ? 'finished' : unfinished;
  const { screening } = screened;
  const gaveWork = !['declined', 'asked_for_paths', 'stopped'].includes(screening);
  if (gaveWork && lineup.choices.some(({ contender }) => contender === number)) return nameJudged(lineup, number);
  if (screening !== 'sound') return screening;
  return lineup.choices.length > 0 ? 'lost' : 'finished';
}

function nameJudged(lineup: Lineup, number: number): Standing {
  if (lineup.choices.at(-1)?.contender !== number) return 'rejected';
  if (!hasEnded(lineup)) return 'chosen';
  return lineup.done?.status === 'passed' ? 'won' : 'rejected';
}
