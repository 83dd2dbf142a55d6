/** The text of a pull request. It is public, and a forge acts on it, so only the harness's own words are Markdown. */

import { homedir, tmpdir } from 'node:os';
import { clip } from '../../core/clip.ts';
import { headlineOf } from '../../core/headline.ts';
import { fenced, printable, spanned } from '../../reports/markdown.ts';
import type { Evidence } from '../../reports/shown.ts';
import type { RunView } from '../../reports/view.ts';
import { brief, counted } from '../../reports/wording.ts';
import type { Commit } from '../../workspace/git/log.ts';
import { disarm, makeRelative, matchFolder } from './public-text.ts';
import type { Standing } from './pull-request-commits.ts';

/** Markdown shows neither. What the user writes around them outlasts an update. */
const BEGIN = '[//]: # (harnessie: begin)';
const END = '[//]: # (harnessie: end)';
/** GitHub takes 65,536 characters, and the user may add some. */
const MOST_CHARACTERS = 50_000;
const GOAL_CHARACTERS = 4000;
const TITLE_CHARACTERS = 100;
const SHOWN_COMMITS = 20;
const PATH_REST = /[^\s'"`),;]*/.source;
const MACHINE_PATH = new RegExp(
  `(?:file://|(?<![\\w./~-]))/(?:home|Users|root|tmp|private|var/(?:tmp|folders)|mnt|media|Volumes)/${PATH_REST}`,
  'g',
);

export interface Subject {
  readonly view: RunView;
  /** The runs that it follows up and whose commits are in the pull request, oldest first. */
  readonly earlier: readonly RunView[];
  /** Those whose record is gone or broken. */
  readonly lost: readonly string[];
  readonly standing: Standing;
  /** The commits below the judged one that none of these runs made. */
  readonly others: readonly Commit[];
  readonly root: string;
  /** Other folders of this machine that the run knew. */
  readonly folders: readonly string[];
  sift(text: string): string;
}

type Clean = (text: string) => string;

export function writeRequest(subject: Subject): { title: string; body: string } {
  const { view, earlier } = subject;
  const clean = cleaner(subject);
  const headline = brief(headlineOf(clean((earlier[0] ?? view).goal ?? '')), TITLE_CHARACTERS);
  const runs = [view, ...earlier.toReversed()];
  const heading = (run: RunView): string =>
    run === view ? '' : `## Earlier run ${run.run_id}\n\nIt was judged at ${judgedCommit(run)}, and not again since.`;
  // The warnings come first, so that a cut for length takes none.
  const blocks = [
    ...describeStanding(subject, clean),
    ...runs.flatMap((run) =>
      listUnder(
        run === view ? '## Warnings' : `## Warnings of the earlier run ${run.run_id}`,
        // The opening lines tell how the branch stands, and they know the base and which earlier runs it lacks.
        run.warnings.filter(({ topic }) => topic !== 'branch' && topic !== 'earlier'),
        clean,
      ),
    ),
    ...runs.flatMap((run) => [
      heading(run),
      '### Goal',
      fenced(clip(clean(run.goal ?? ''), GOAL_CHARACTERS)),
      ...listUnder('### Said to the run since', run.messages, clean),
      ...listUnder(
        '### Claims and evidence',
        run.evidence.filter(({ tone }) => tone !== 'warn'),
        clean,
      ),
    ]),
  ];
  const { seq, sha256 } = view.log_head;
  const footer = `Harnessie run ${view.run_id}. The head of its log was event ${seq}, ${sha256}.`;
  return {
    title:
      headline
        .replaceAll('@', '＠')
        .replace(/`|<(?=\S)/g, ' ')
        .trim() || `Harnessie run ${view.run_id}`,
    body: [BEGIN, ...fit(blocks.filter(Boolean)), footer, END].join('\n\n'),
  };
}

/** Replaces the part that an earlier `pr` wrote, or adds one. */
export function updateBody(current: string, body: string): string {
  const [from, to] = [current.indexOf(BEGIN), current.lastIndexOf(END)];
  if (from === -1) return [current.trimEnd(), body].filter(Boolean).join('\n\n');
  return current.slice(0, from) + body + (to > from ? current.slice(to + END.length) : '');
}

function cleaner({ root, folders, sift }: Subject): Clean {
  const local = [...folders, homedir(), tmpdir()]
    .filter((folder) => folder.length > 1)
    .map((folder) => matchFolder(folder, `(?![\\w-])${PATH_REST}`));
  return (raw) => {
    const relative = makeRelative(sift(printable(raw)), root);
    const hidden = [...local, MACHINE_PATH].reduce((text, path) => text.replace(path, '[a local path]'), relative);
    return disarm(hidden).replaceAll('(harnessie: ', '(harnessie ');
  };
}

function judgedCommit({ repository }: RunView): string {
  return repository?.delivery?.tip ?? '';
}

function describeStanding({ view, standing, others, lost }: Subject, clean: Clean): string[] {
  const name = (commits: readonly Commit[]): string =>
    [
      ...commits
        .slice(0, SHOWN_COMMITS)
        .map(({ id, subject }) => `- ${id.slice(0, 12)} ${spanned(brief(clean(subject)))}`),
      ...(commits.length > SHOWN_COMMITS ? [`- and ${commits.length - SHOWN_COMMITS} more`] : []),
    ].join('\n');
  const result = view.result === 'passed' ? 'passed' : `**${view.result}**`;
  const blocks = [
    `Agents made this change. At commit ${judgedCommit(view)} it ${result}, and what follows is about that commit alone.`,
  ];
  if (standing.kind === 'rewritten')
    blocks.unshift('**Not verified: the branch was rewritten after it was judged, and its files have changed.**');
  if (standing.kind === 'extended')
    blocks.unshift(
      `**Not verified: ${counted(standing.later.length, 'commit')} added after the judgment.**`,
      name(standing.later),
    );
  if (others.length > 0)
    blocks.push('The work builds on these commits, which no verifier reviewed for it:', name(others));
  if (lost.length > 0) blocks.push(`The evidence of these earlier runs could not be read: ${spanned(lost.join(', '))}`);
  return blocks;
}

function listUnder(heading: string, lines: readonly Omit<Evidence, 'tone'>[], clean: Clean): string[] {
  const show = (text: string): string => spanned(brief(clean(text), 1000));
  const items = lines.map(({ text, detail }) => `- ${show(text)}${detail ? `\n  - ${show(detail)}` : ''}`);
  return items.length > 0 ? [heading, ...items] : [];
}

/** Whole blocks only: half of one could leave a code span open. */
function fit(blocks: readonly string[]): string[] {
  let length = 0;
  const kept = blocks.filter((block) => {
    length += block.length + 2;
    return length <= MOST_CHARACTERS;
  });
  return kept.length < blocks.length ? [...kept, "**The rest did not fit. It is in the run's report.**"] : kept;
}
