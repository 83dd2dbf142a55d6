/** The part of a summary that compares the contenders of each packet. */

import type { BestOfReport, ContenderReport } from '../reports/best-of.ts';
import { describeChoice, describeContender, titleBestOf } from '../reports/best-of-wording.ts';
import type { RunView } from '../reports/view.ts';
import { brief, cost, counted } from '../reports/wording.ts';
import type { Context } from './answer.ts';
import { type Line, toned } from './terminal.ts';

const AGENT_CHARACTERS = 30;

export function describeBestOf({ phases, spend, run_id }: RunView, { pasteable }: Context): Line[] {
  const lineups = phases.flatMap((phase) => phase.best_of);
  const losers = lineups.flatMap(({ contenders, choice }) =>
    contenders.filter(({ number }) => number !== choice?.contender),
  );
  const other = losers.findLast(({ result }) => result === 'lost') ?? losers.at(-1);
  if (!other) return [];
  return [
    ...lineups.flatMap((lineup) => describeLineup(lineup, spend.cost_unknown)),
    pasteable(`  See a contender's edits: harnessie diff ${run_id} ${other.diff}`),
  ];
}

function describeLineup(lineup: BestOfReport, isCostUnknown: boolean): Line[] {
  const { contenders, choice } = lineup;
  const agent = (each: ContenderReport): string => brief(each.agent, AGENT_CHARACTERS);
  const spent = (each: ContenderReport): string => `${cost(each.usd, isCostUnknown)}, ${counted(each.tokens, 'token')}`;
  const padded = (column: typeof agent, each: ContenderReport): string =>
    column(each).padEnd(Math.max(...contenders.map((other) => column(other).length)));
  const rows = contenders.map((each) => {
    const row = `${each.number}  ${padded(agent, each)}  ${padded(spent, each)}  ${describeContender(each)}`;
    return each.result === 'won' ? toned('good', `  ✓ ${row}`) : `  · ${row}`;
  });
  return ['', toned('strong', `${titleBestOf(lineup)}:`), ...rows, ...(choice ? [`  ${describeChoice(choice)}`] : [])];
}
