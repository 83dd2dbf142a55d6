/** The words for a halt's advice. A project has files to edit, while `do` and `verify` have only their flags. */

import { quote } from 'shlex';
import type { Advice } from '../core/advice.ts';
import { restoreRecord } from '../phases/panel/contests.ts';

type Mode = 'project' | 'do' | 'verify';

export interface Halted {
  readonly mode: Mode;
  readonly runId: string;
  readonly phase: string;
  /** The run's ceiling in tokens, or what it has spent if that is more. */
  readonly tokens: number;
  /** The same, in dollars. */
  readonly usd: number;
}

export interface Worded {
  /** What to do first. */
  readonly remedy: string;
  /** The command to run then. */
  readonly next: string;
  readonly raise?: Raise;
}

/** The ceiling that halted a run of `do`, which a resume can raise. */
export interface Raise {
  readonly unit: 'tokens' | 'usd';
  /** The ceiling, or what was spent if that is more. */
  readonly from: number;
  readonly suggested: number;
}

/** `remedy` is for a project, and for each mode that has no words of its own. `next` defaults to a resume. */
type Entry = string | (Partial<Record<'do' | 'verify' | 'next', string>> & Pick<Worded, 'remedy' | 'raise'>);
type Row<A> = Entry | ((advice: A, halted: Halted) => Entry);
type Table = { readonly [K in Advice['kind']]: Row<Advice & { kind: K }> };

/** Room for a request that fills a large context window. */
const LEAST_RAISE = { tokens: 1_000_000, usd: 1 };
const OTHER_MODEL = 'add --models FILE to name another model';
const SERVER_WINDOW = "Enlarge the server's window (for Ollama, set OLLAMA_CONTEXT_LENGTH)";

const TABLE: Table = {
  add_tier: { remedy: 'Add it, or a routing row that avoids it', do: 'Add --models FILE to name a model for it' },
  allow_install: ({ flags }, halted) => {
    if (flags.length === 0)
      return { remedy: 'Mend the cause above', do: 'Mend the cause above, or install them in your checkout' };
    const hosts = flags.filter((flag) => !flag.startsWith('--'));
    return {
      remedy:
        hosts.length > 0 ? `Add ${hosts.join(', ')} to allow_hosts` : 'Give the phase allow_hosts or allow_network',
      do: "Install them in your checkout and resume. Or give the checks and the workers' commands what the install needs",
      verify: `Add ${flags.map(quote).join(' ')}`,
      next: resume(halted, halted.mode === 'do' ? flags : []),
    };
  },
  answer_decline: (_, { runId }) => ({
    remedy: `Answer it (see \`harnessie inbox ${quote(runId)}\`), or revise the task`,
    do: `Answer it (see \`harnessie inbox ${quote(runId)}\`)`,
  }),
  answer_question: (_, halted) => ({
    remedy: 'Put your reply in place of TEXT',
    next: `${onPhase('answer', halted)} --reply TEXT`,
  }),
  apply_settings: 'To apply the changes, repeat any flags that you gave',
  arbitrate: ({ file }, halted) => ({
    remedy: `Read ${file} (you can also decide in it, and resume)`,
    next: `${onPhase('arbitrate', halted)} --decision "..."`,
  }),
  check_endpoint: { remedy: "Check the tier's endpoint and key", do: "Check the model's server and key" },
  check_server: { remedy: 'Check the server, or raise timeout_seconds', do: 'Check the server' },
  contain_ladder: "Point the contained ladder's tiers at servers that you control",
  cut_task: 'Cut the task and its gate down to the part that was done, or give the ladder another tier',
  decide_interrupted: (_, halted) => ({
    remedy: 'Check what it did. To go on without it, resume with --interrupted skip. To run it again',
    next: `${resume(halted)} --interrupted rerun`,
    verify: 'Check what it did',
  }),
  do_reserved: 'Do it yourself and remove it from the workflow, or give it another task_class',
  enforce_hosts: 'Use bubblewrap or firejail, on Linux',
  enlarge_server_window: { remedy: `${SERVER_WINDOW}, or shorten the task`, do: SERVER_WINDOW },
  fix_task: { remedy: 'Fix the task or its criteria', do: 'To try again' },
  follow_log: 'To go on from the log',
  install: ({ program }) => ({
    remedy: `Install ${program}, or put it on PATH or under read_only_paths in config/tools.yaml`,
    do: `Install ${program}, or put it on PATH`,
    verify: `Install ${program}, or put it on PATH`,
  }),
  look_up_reason: {
    remedy: "Look that reason up in the server's documentation, or give the tier another model",
    do: `Look that reason up in the server's documentation, or ${OTHER_MODEL}`,
  },
  match_server_window: { remedy: `${SERVER_WINDOW}, and give the tier that context_window`, do: SERVER_WINDOW },
  mend_baseline: {
    remedy: 'If that failure is not part of the goal, mend it or narrow the check. To plan again',
    do: 'If that failure is not part of the goal, add a narrower --check, or --allow-failing NAME for a test. To plan again',
  },
  mend_cause: 'Mend the cause above',
  mend_grant: {
    remedy: 'Mend the grant, the allowlist or the task that the refusal names',
    do: `Try again, or ${OTHER_MODEL}`,
    verify: 'Try again, or choose another model with --models or --tier',
  },
  mend_lines: 'Mend those lines',
  mend_manifest: { remedy: 'Mend the manifest, or delete it and pin the project afresh', next: 'harnessie pin' },
  mend_sandbox: 'Make one of them work',
  mend_setup: {
    remedy: 'Mend the cause above, or give another command with --setup',
    do: 'Mend the cause above, or add another --setup. A build that the goal is to mend belongs in --check',
  },
  mend_tier: { remedy: "Mend the tier's settings", do: `Mend the cause above, or ${OTHER_MODEL}` },
  move_edits: ({ phase }, halted) => {
    const diff = phase === undefined ? `harnessie diff ${quote(halted.runId)}` : onPhase('diff', { ...halted, phase });
    return `Compare them with \`${diff}\`, and move your edits aside`;
  },
  name_check: (_, halted) => ({
    remedy: 'Put the command that runs them in place of COMMAND',
    next: resume(halted, ['--check', 'COMMAND']),
  }),
  name_failure: ({ meant }, halted) => ({
    remedy: 'Mend verify.allow_failing',
    do: `A resume drops that name. ${meant.length > 0 ? 'Keep only the tests that you meant' : 'Add --allow-failing for any test that you meant'}`,
    verify: 'Give --allow-failing a part of the name of one test that fails on the base',
    next: resume(halted, halted.mode === 'do' ? meant.flatMap((id) => ['--allow-failing', id]) : []),
  }),
  order_packets: 'Order them',
  plan_again: 'To plan again, keeping the passed packets',
  raise_blast_radius: ({ of }) => `Raise the ${of}'s blast_radius, or narrow the task`,
  raise_output: { remedy: "Raise the tier's max_tokens", do: 'Add --models FILE to allow the model longer replies' },
  raise_steps: {
    remedy: "Raise the phase's max_steps, or give it a smaller task",
    do: 'Add --goal with a smaller one, if need be. To try again',
    verify: 'Raise --max-steps, or give it fewer claims',
  },
  raise_tokens: (_, halted) => raiseCeiling(halted, 'tokens'),
  raise_usd: (_, halted) => raiseCeiling(halted, 'usd'),
  raise_window: {
    remedy: "Raise the tier's context_window, or shorten the task",
    do: 'Add --models FILE to name a model with a larger context window',
  },
  recorded: ({ words, command }, { runId }) => {
    const fill = (text: string): string => text.replaceAll('{run}', () => quote(runId));
    return { remedy: fill(words), next: command && fill(command) };
  },
  redo_phase: 'To do this phase again on top of the others',
  redo_staged: (_, halted) => ({
    remedy: 'It was staged before your message, and no later phase would hear that. To have it done again',
    next: `${onPhase('reject-maiden', halted)} --feedback ${quote('Act on my message')}`,
  }),
  remove_secret: {
    remedy: 'Remove the credential, or list its file in .harnessieignore',
    verify: 'Remove the credential',
  },
  remove_secret_from_goal: 'Give --goal without it, or go on with a mark in its place',
  repin: { remedy: 'Undo any change that you did not mean, and accept the rest', next: 'harnessie pin' },
  restart_workers: {
    remedy: "Restart the workers with this project's settings",
    do: "Restart the workers with this run's settings",
  },
  restore_policy: ({ policy }) => `Put the contained policy "${policy}" back in config/cascade.yaml`,
  restore_record: ({ original }) => restoreRecord(original),
  resume_answered: 'You have answered it. Change anything else that you want to',
  review_held: ({ ref }, { runId }) => ({
    remedy: `To send it back, use \`harnessie deny ${quote(runId)} ${ref}\`. To let it through`,
    next: `harnessie approve ${quote(runId)} ${ref}`,
  }),
  review_plan: (_, halted) => ({
    remedy: 'To send it back, use reject-plan. To let it run',
    next: onPhase('approve-plan', halted),
  }),
  review_staged: (_, halted) => ({
    remedy: `Read it with \`${onPhase('diff', halted)}\`. Either send it back with reject-maiden, or decide to land it`,
    next: onPhase('approve-maiden', halted),
  }),
  reword_goal: 'Read its reason, and reword the goal if need be',
  reword_task: {
    remedy: 'Reword the task, or give the tier a fallback',
    do: `Add --goal with the goal in other words, or ${OTHER_MODEL}`,
    verify: 'Reword the criteria, or choose another model with --models or --tier',
  },
  separate_writes: ({ workflow }) => `Give each path to one phase in ${workflow}`,
  set_key: ({ variable }) =>
    variable
      ? `Set a valid key in ${variable}`
      : {
          remedy: 'Give the tier an api_key_env',
          do: 'Add --models FILE to name the variable that holds its key',
        },
  route_to_tools: {
    remedy: 'Route that task class to a tier that calls tools, in config/models.yaml',
    do: 'Add --models FILE to give that work a model that calls tools',
  },
  start_server: { remedy: 'Start the server, or mend its base_url', do: `Start the server, or ${OTHER_MODEL}` },
  stop_writers: 'Stop whatever else is writing to the workspace',
  supply: ({ flags }, halted) => {
    const typed = flags.map(quote).join(' ');
    const isResumed = !flags.some((flag) => flag.startsWith('--allow-'));
    return {
      remedy: isResumed ? 'To give it that' : 'Give the phase allow_hosts or allow_network, or narrow its check',
      do: 'To do without it, add a narrower --check, or --allow-failing NAME for a test. To give it that',
      verify: `Add ${typed}`,
      next: resume(halted, halted.mode === 'do' || isResumed ? flags : []),
    };
  },
  try_again: 'To try again',
  use_stronger_model: {
    remedy: 'Name the file to change in the task, or give the ladder a stronger tier',
    do: `Name the file to change with --goal, or ${OTHER_MODEL}. To try again`,
    verify: 'Choose another model with --models or --tier',
  },
  use_tool_model: (_, halted) => ({
    remedy: 'If the model cannot call tools, set supports_tools: false on its tier in config/models.yaml',
    do: 'If the model cannot call tools, ask it in plain text, as supports_tools: false does for a tier',
    verify: 'If the model cannot call tools, add --no-tool-calls, or set supports_tools: false on its tier',
    next: resume(halted, halted.mode === 'do' ? ['--no-tool-calls'] : []),
  }),
  wait: ({ until }) => ({
    remedy: `Wait for the ${until} to pass, or raise retry_seconds`,
    do: `Wait for the ${until} to pass`,
  }),
};

export function wordAdvice(advice: Advice, halted: Halted): Worded {
  // A later version may have logged advice that this one does not know.
  const row = (TABLE[advice?.kind] ?? TABLE.mend_cause) as Row<Advice>;
  const entry = typeof row === 'function' ? row(advice, halted) : row;
  if (typeof entry === 'string') return { remedy: entry, next: resume(halted) };
  const own = halted.mode === 'project' ? undefined : entry[halted.mode];
  return { remedy: own ?? entry.remedy, next: entry.next ?? resume(halted), raise: entry.raise };
}

/** `verify` keeps no run to resume, so the operator repeats their own command. */
export function adviseVerify(advice: Advice): string {
  return wordAdvice(advice, { mode: 'verify', runId: '', phase: '', tokens: 0, usd: 0 }).remedy;
}

function raiseCeiling(halted: Halted, unit: 'tokens' | 'usd'): Entry {
  if (halted.mode !== 'do') return `Raise the budget's max_${unit}`;
  const higher = Math.ceil(Math.max(2 * halted[unit], halted[unit] + LEAST_RAISE[unit]));
  return {
    remedy: `Choose a higher ceiling for --max-${unit}, which covers the whole run`,
    next: `${resume(halted)} --max-${unit} ${higher}`,
    raise: { unit, from: halted[unit], suggested: higher },
  };
}

function resume({ runId }: Halted, flags: readonly string[] = []): string {
  return ['harnessie', 'resume', runId, ...flags].map(quote).join(' ');
}

function onPhase(command: string, { runId, phase }: Halted): string {
  return `harnessie ${command} ${quote(runId)} ${quote(phase)}`;
}
