/** Harnessie 1.1 logged no hashes of a decision record: only each label, model, stance and objection. */

import type { LoggedEvent } from '../core/events.ts';
import { wordsOf } from '../core/text.ts';

/** An objection that was logged at this length or more may have been cut there. */
const CUT = 200;

type Stands = readonly { readonly label: string; readonly model: string; readonly stance: string }[];
type Objections = readonly { readonly by: string; readonly text: string }[];

/** By section, whether the record still says what was logged. */
export function compareWithLegacyLog(
  stated: readonly LoggedEvent[],
  { positions, objections }: { readonly positions: Stands; readonly objections: Objections },
): Record<string, boolean> {
  const stands = stated.filter((event) => event.kind === 'position_recorded');
  const raised = stated.filter((event) => event.kind === 'objection_recorded');
  const list = (all: Stands): string => JSON.stringify(all.map(({ label, model, stance }) => [label, model, stance]));
  const kept = raised.every(({ by, text }, at) => {
    const [logged, written] = [wordsOf(text), wordsOf(objections[at]?.text ?? '')];
    return objections[at]?.by === by && (text.length < CUT ? written === logged : written.startsWith(logged));
  });
  return { Positions: list(stands) === list(positions), Objections: kept && raised.length === objections.length };
}
