/** Decision records for those who only read: an inbox, a viewer, the audit. */
import { type Contest, inspectContest, readContests } from './contests.ts';
import { type Arbitration, arbitrationOf, claimsOf, type Debate, lintRecord } from './record.ts';

export interface Decision extends Debate {
  readonly phase: string;
  /** Relative to the folder that holds `runs/`. */
  readonly file: string;
  /** `open` waits for a person. `edited` no longer agrees with the log, and earns no claim. */
  readonly status: 'open' | 'converged' | 'arbitrated' | 'superseded' | 'edited';
  readonly question: string;
  readonly arbitration?: Arbitration;
  readonly claims: readonly string[];
  /** What is wrong with the record, each with its place. */
  readonly faults: readonly string[];
}

/** Oldest first. The texts are models' words: show them as text. */
export async function listDecisions(home: string, runId: string): Promise<Decision[]> {
  return (await readContests(home, runId)).map((contest) => describeDecision(home, runId, contest));
}

function describeDecision(home: string, runId: string, contest: Contest): Decision {
  const found = inspectContest(home, runId, contest);
  const { question = '', positions = [], objections = [] } = found.record ?? {};
  const shown = { phase: contest.phase, file: found.file, question, positions, objections };
  if (found.kind === 'spoilt') return { ...shown, status: 'edited', claims: [], faults: [found.fault] };
  const { file, record } = found;
  // A record that was filled in after its panel converged decided nothing.
  const converged = contest.settled && !contest.arbitrated;
  const arbitration = converged || contest.superseded ? undefined : arbitrationOf(record);
  const disputed = arbitration ? 'arbitrated' : 'open';
  const current = converged ? 'converged' : disputed;
  return {
    ...shown,
    status: contest.superseded ? 'superseded' : current,
    arbitration,
    claims: claimsOf(record).filter((claim) => arbitration || claim !== 'human-arbitrated'),
    faults: lintRecord(record).map(({ line, message }) => `${file}:${line}: ${message}`),
  };
}
