/** The words for a model that calls no tools. They are few, and end with the task, which a small model then still has in mind. */

import { clip } from '../../core/clip.ts';
import type { Exhibit } from '../../core/results/text.ts';
import { languageOf } from '../../policy/tests/mask-source.ts';
import { splitLines } from './outline.ts';

/** What a model that calls no tools is asked for. */
export type PlainTask =
  | { readonly kind: 'edit'; readonly goal: string; readonly checks: string; readonly failure?: Failure }
  | { readonly kind: 'report'; readonly goal: string }
  /** Without a diff, the work is the workspace as it stands. */
  | {
      readonly kind: 'verdict';
      readonly goal: string;
      readonly diff?: string;
      readonly tests: keyof typeof TESTS;
      readonly weakening: readonly string[];
    };

interface Failure {
  readonly when: 'before_work' | 'last_attempt';
  readonly text: string;
}

/** Wraps what others wrote as a code block. */
export type Quote = (source: string, text: string, language?: string) => string;

const FAILURE_CHARACTERS = 900;
/** Above this, writing a file again takes longer than it is worth. */
const REWRITTEN_LINES = 60;

export const SYSTEM: Record<PlainTask['kind'], string> = {
  edit:
    'You are a careful programmer. Reply with the path of each file that you change, and then its new text in a ' +
    'code block. Do not explain. If the task cannot be done, reply DECLINE: and the reason.',
  report: 'You are a careful programmer. Answer in plain text. You cannot run or change anything.',
  verdict: 'You review code. Start your reply with YES or NO.',
};

const FENCE_LANGUAGES: Readonly<Record<string, string>> = {
  js: 'javascript',
  python: 'python',
  rust: 'rust',
  go: 'go',
};
const TESTS = { mended: 'Tests that failed before the change pass now.', pass: 'The checks pass.', none: '' };
/** What a diff says twice, and its line numbers. */
const DIFF_HEADERS = /^(?:Changed paths \(\d+\):|[AM] \S+|diff --git .*|--- a\/.*|@@ .*|)\n/gm;
const STACK_FRAME =
  /^\s+at .*(?::\d+:\d+\)?|\(<anonymous>\)|\(native\))(?: \{)?\n?|^\s*[\^~]+\s*\n|^\s*Traceback .*\n|^\s*\n/gm;

export function wordTask(task: PlainTask, exhibits: readonly Exhibit[], quote: Quote): string {
  const [main, ...others] = exhibits.filter(({ isTest }) => !isTest);
  const show = ({ path, text, isWhole }: Exhibit): string =>
    `${isWhole ? '' : 'Part of '}${path}:\n${quote(`file:${path}`, text, FENCE_LANGUAGES[languageOf(path) ?? ''])}`;
  const tests = exhibits.filter(({ isTest }) => isTest).map(show);
  const sources = [...others, ...(main ? [main] : [])].map(show);
  const goal = `Task: ${task.goal}`;
  switch (task.kind) {
    case 'report':
      return paragraphs([...tests, ...sources, goal]);
    case 'edit':
      return paragraphs([
        ...tests,
        task.failure && wordFailure(task.failure, quote),
        ...sources,
        goal,
        askForEdit(main, others),
      ]);
    case 'verdict':
      return paragraphs([
        goal,
        ...tests,
        ...sources,
        task.diff && `The change:\n${quote('diff', task.diff.replace(DIFF_HEADERS, ''), 'diff')}`,
        TESTS[task.tests],
        task.weakening.length > 0
          ? `The tests may have been weakened:\n${quote('scan', task.weakening.join('\n'))}`
          : undefined,
        `Does the ${task.diff ? 'change' : 'code'} do what the task asks? Answer YES or NO.`,
      ]);
  }
}

function wordFailure({ when, text }: Failure, quote: Quote): string {
  const lead = when === 'before_work' ? 'The tests fail:' : 'Your last try did not pass:';
  // A named test is followed by why it failed, and then by the rest of the runner's output.
  const [named = text] = /^FAILED /m.test(text) ? text.split('\nThe output ends:\n') : [];
  return `${lead}\n${quote('failure', clip(named.replace(STACK_FRAME, '').trim(), FAILURE_CHARACTERS))}`;
}

function askForEdit(main: Exhibit | undefined, others: readonly Exhibit[]): string {
  if (!main) return 'Write each file that is needed.';
  if (main.isWhole && splitLines(main.text).length <= REWRITTEN_LINES)
    return others.length > 0 ? 'Write each file that must change, in full.' : `Write the new ${main.path}.`;
  return (
    'Write only the functions that must change, each in full. To change a few lines of a long one, write:\n\n' +
    `${main.path}\n<<<<<<< SEARCH\nthe old lines\n=======\nthe new lines\n>>>>>>> REPLACE`
  );
}

function paragraphs(parts: readonly (string | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** No run of backticks in the text can close it. */
export function codeBlock(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const marks = '`'.repeat(longest + 1);
  return `${marks}${language}\n${text.replace(/\n$/, '')}\n${marks}`;
}
