/** Writes a decision record. Every line that a model or a goal supplied is quoted, so none can be structure. Pure. */
import { oneLine } from '../../core/text.ts';
import { stripInvisibles } from '../../policy/injection/invisibles.ts';
import type { Arbitration, Debate, DecisionRecord, RecordedPosition } from './record.ts';

/** Markup that would hide what follows it in a Markdown preview. */
const HIDING = /<(?=!--|(?:script|style|details|template|textarea)\b)/gi;
const POSITION_KEYS = ['agent', 'model', 'provider', 'endpoint', 'stance', 'option', 'unfinished', 'summary'] as const;

export interface Draft extends Debate {
  readonly runId: string;
  readonly phase: string;
  readonly ref: string;
  readonly date: string;
  readonly arbiter: string;
  readonly question: string;
}

export function renderRecord({ runId, phase, ref, date, arbiter, question, positions, objections }: Draft): string {
  const title = `Contested phase: ${phase}`;
  const front = [`id: DR-${phase}`, `ref: ${ref}`, `title: "${title}"`, 'status: open', `date: ${date}`];
  const blocks = [
    ['---', ...front, `arbiter: ${JSON.stringify(oneLine(arbiter))}`, 'tags: [harnessie, contested-phase]', '---'].join(
      '\n',
    ),
    `# DR-${phase}: ${title}`,
    '## Context',
    `Phase ${phase} of run ${runId} put this question to ${positions.length} panellists. Each answered alone, with tools that only read, and saw the others' answers only when asked for objections. The question, positions and objections are hashed into the run's log: leave them as they are.`,
    '## Question',
    quote(question),
    '## Positions',
    ...positions.flatMap(renderPosition),
    '## Objections',
    ...objections.flatMap(({ by, text }) => [`### Objection: ${by} to the record`, quote(text)]),
    '## Arbitration',
    '<!-- To arbitrate, fill in the three lines below. The decision may run over many lines. -->\n' +
      '<!-- To arbitrate, also change the status at the top to "arbitrated" and add "decided: YYYY-MM-DD" under it. Then resume. -->',
    '- decided_by:\n- date:\n- decision:',
    '## Evidence',
    `- runs/${runId}/events.jsonl: the hash-chained log of every conversation`,
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}

function renderPosition(position: RecordedPosition): string[] {
  const keys = POSITION_KEYS.filter((key) => position[key]).map((key) => `- ${key}: ${oneLine(show(position[key]))}`);
  return [`### Position: ${position.label}`, keys.join('\n'), position.prose && quote(position.prose)];
}

function show(text: string): string {
  return stripInvisibles(text.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
    .replace(/[^\P{Cc}\n\t]/gu, ' ')
    .replace(HIDING, '&lt;');
}

function quote(text: string): string {
  return show(text)
    .trim()
    .split('\n')
    .map((line) => `> ${line}`.trimEnd())
    .join('\n');
}

/** The record with its Arbitration section replaced. Later lines of the decision are indented, so none is a key. */
export function withArbitration(record: DecisionRecord, { decided_by, date, decision }: Arbitration): string {
  const { line = record.lines.length, lines: old = [] } = record.sections.Arbitration ?? {};
  const whole = decision.trim().replace(/\r\n?|\n/g, '\n  ');
  const section = ['', `- decided_by: ${oneLine(decided_by)}`, `- date: ${date}`, `- decision: ${whole}`, ''];
  return withStatus({ ...record, lines: record.lines.toSpliced(line, old.length, ...section) }, 'arbitrated', date);
}

export function withStatus({ lines, front }: DecisionRecord, status: string, decided: string): string {
  const [statusLine, decidedLine] = [front.get('status')?.line, front.get('decided')?.line];
  return lines
    .flatMap((text, at) => {
      if (at + 1 === statusLine) return [`status: ${status}`, `decided: ${decided}`];
      return at + 1 === decidedLine ? [] : [text];
    })
    .join('\n');
}

/** The local date, as a run's id has it. */
export function dateOf(now: Date): string {
  return new Date(now.getTime() - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}
