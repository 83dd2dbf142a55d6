/** A phase without an orchestrator: its goal is one packet, which may write wherever the phase may. */

import { clip } from '../../core/clip.ts';
import type { Halt } from '../../core/halt.ts';
import { listDrafts } from '../../core/kept.ts';
import { ANYWHERE } from '../../core/plan.ts';
import type { ProposedPlan, Standing } from '../../core/results/delegation.ts';
import type { Phase } from '../../core/workflow.ts';
import { sections } from '../../gate/briefs.ts';
import { listFailureIds } from '../../gate/rows.ts';
import { fence } from '../../policy/injection/fence.ts';
import type { Prepared } from '../evidence.ts';
import type { Run } from '../run.ts';

const SETBACK_CHARACTERS = 12_000;

export function proposeWholeGoal({ goal, record }: Run, phase: Phase, { kept, setback }: Standing): ProposedPlan {
  const packet = {
    id: 'work',
    task: goal,
    acceptance: [],
    out_of_scope: [],
    writes: [ANYWHERE],
    needs: [],
    checks: [],
  };
  // Unfinished edits come with the reason that they failed.
  const isTold = listDrafts(record.state, phase.name).some(({ barred }) => !barred);
  const told = sections([
    [
      'Earlier work is already in the workspace',
      kept.length > 0 ? 'Keep what serves the goal as it now stands, undo what does not, and do the rest.' : undefined,
    ],
    [
      'The last try did not succeed',
      setback && !isTold
        ? fence('setback', clip(`${setback.summary}.\n${setback.evidence}`, SETBACK_CHARACTERS))
        : undefined,
    ],
  ]);
  return { packets: [packet], unrelated: [], approved: false, begun: [], told };
}

/** No orchestrator has named any old failure as unrelated, so only the operator can. */
export function adviseUnplanned(halt: Halt, prepared: Prepared | undefined): Halt {
  const excused = new Set(prepared?.terms.excuses.map(({ id }) => id));
  const hasOldFailure = prepared !== undefined && listFailureIds(prepared.baseline).some((id) => !excused.has(id));
  return halt.stop === 'gate_failed' && hasOldFailure ? { ...halt, advice: { kind: 'mend_baseline' } } : halt;
}
