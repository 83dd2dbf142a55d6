/** What a decision record holds, and what follows from it. Pure. */

export const STANCES: readonly string[] = ['recommend', 'oppose', 'alternative', 'abstain'];

export interface RecordedPosition {
  readonly label: string;
  readonly agent: string;
  readonly model: string;
  readonly provider: string;
  /** The server's host and port. Empty for a provider's own, and in a record that names none. */
  readonly endpoint: string;
  readonly stance: string;
  /** Empty where none was named. */
  readonly option: string;
  readonly summary: string;
  /** The stop that ended a conversation before it gave a position, or empty. */
  readonly unfinished: string;
  readonly prose: string;
}

export interface Objection {
  readonly by: string;
  readonly text: string;
}

export interface Debate {
  readonly positions: readonly RecordedPosition[];
  readonly objections: readonly Objection[];
}

/** A value, and the line that it stands on or belongs on. */
export interface Field {
  readonly value: string;
  readonly line: number;
}

export interface Arbitration {
  readonly decided_by: string;
  readonly date: string;
  readonly decision: string;
}

export interface Section {
  /** The line of its heading, from 1. */
  readonly line: number;
  readonly lines: readonly string[];
}

export type SectionName = 'Context' | 'Question' | 'Positions' | 'Objections' | 'Arbitration';

export interface DecisionRecord extends Debate {
  readonly lines: readonly string[];
  readonly front: ReadonlyMap<string, Field>;
  readonly status: string;
  readonly sections: Partial<Record<SectionName, Section>>;
  readonly question: string;
  readonly arbitration: Record<keyof Arbitration, Field>;
}

export interface Fault {
  readonly line: number;
  /** What is wrong, and how to mend it. */
  readonly message: string;
}

const FILL_IN: Record<keyof Arbitration, string> = {
  decided_by: 'your name',
  date: 'YYYY-MM-DD',
  decision: 'what you decide',
};

export function lintRecord(record: DecisionRecord): Fault[] {
  const { front, sections, positions } = record;
  const faults: Fault[] = [];
  for (const key of ['id', 'title', 'status', 'date', 'arbiter']) {
    if (!front.get(key)?.value) faults.push({ line: 1, message: `the front matter has no "${key}:". Put it back` });
  }
  for (const name of ['Context', 'Question', 'Positions', 'Arbitration'] as const) {
    if (!sections[name]) faults.push({ line: 1, message: `the heading "## ${name}" is missing. Put it back` });
  }
  const line = sections.Positions?.line ?? 1;
  if (positions.length === 0) faults.push({ line, message: 'there is no position. Put them back' });
  for (const { label, agent, model, provider, stance, summary } of positions) {
    if (!(agent && model && provider && summary && STANCES.includes(stance)))
      faults.push({ line, message: `${label} needs its agent, model, provider, stance and summary. Put them back` });
  }
  return [...faults, ...lintArbitration(record)];
}

function lintArbitration({ front, status, arbitration }: DecisionRecord): Fault[] {
  const line = front.get('status')?.line ?? 1;
  const keys = Object.keys(FILL_IN) as (keyof Arbitration)[];
  const empty = keys.filter((key) => !arbitration[key].value);
  if (status === 'open' && empty.length === keys.length) return [];
  const faults: Fault[] = [];
  if (status !== 'arbitrated' && status !== 'superseded')
    faults.push({ line, message: `the status is "${status}". Write "status: arbitrated"` });
  if (!front.get('decided')?.value)
    faults.push({ line, message: 'the date of the decision is missing. Add "decided: YYYY-MM-DD" below this line' });
  if (status === 'superseded') return faults;
  for (const key of empty)
    faults.push({ line: arbitration[key].line, message: `${key} is empty. Write "- ${key}: ${FILL_IN[key]}"` });
  return faults;
}

/** Only a whole arbitration, in a record that says it is arbitrated, counts. */
export function arbitrationOf(record: DecisionRecord): Arbitration | undefined {
  if (record.status !== 'arbitrated' || lintRecord(record).length > 0) return undefined;
  const { decided_by, date, decision } = record.arbitration;
  return { decided_by: decided_by.value, date: date.value, decision: decision.value };
}

export function claimsOf(record: DecisionRecord): string[] {
  const { positions, objections, arbitration } = record;
  const given = positions.filter(({ unfinished }) => !unfinished);
  const dissent = objections.length > 0 || positions.some(({ stance }) => ['oppose', 'alternative'].includes(stance));
  const earned = {
    'independent-positions': given.some((one) => given.some((other) => areIndependent(one, other))),
    'dissent-preserved': dissent && Object.values(arbitration).every(({ value }) => value),
    'human-arbitrated': arbitrationOf(record) !== undefined,
  };
  return Object.entries(earned).flatMap(([claim, holds]) => (holds ? [claim] : []));
}

/** One model behind two addresses is one brain, and two models of one server have one supplier. */
function areIndependent(one: RecordedPosition, other: RecordedPosition): boolean {
  return one.provider !== other.provider || (one.endpoint !== other.endpoint && one.model !== other.model);
}

/** Why the panel has not converged, or nothing if it has. Naming no option does not agree with naming one. */
export function findDissent({ positions, objections }: Debate): string | undefined {
  const against = positions.filter(({ stance }) => stance !== 'recommend');
  if (against.length > 0)
    return `not all recommend (${against.map(({ label, stance }) => `${label}: ${stance}`).join(', ')})`;
  if (new Set(positions.map(({ option }) => option.toLowerCase())).size > 1)
    return 'the positions recommend different options';
  if (objections.length === 0) return undefined;
  return objections.length === 1 ? 'an objection stands' : `${objections.length} objections stand`;
}
