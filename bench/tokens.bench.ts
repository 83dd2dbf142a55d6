/**
 * The bytes that `do` sends for a one-line fix, with plan, exam and verdict. The model is scripted, and takes every
 * path, line and command from the request that it answers.
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import type { Row } from './support/measure.ts';
import { finish, OURS, startProgram } from './support/program.ts';
import { type Call, type Defer, makeProject, type Request, serveModel, withCleanup } from './support/project.ts';
import { sampleFiles } from './support/sample-repository.ts';

const GOAL = 'An option value in upper-case hexadecimal, such as 0xFF, stays text. Read it as a number, as 0xff is.';
const TARGET = { kilobytes: 80, requests: 9 };
const LINES_AROUND = 20;

/** Whether the worker asks for a part of the file and the end of the tests' output, or for all of both. */
type Appetite = 'part' | 'all';

export async function measure(): Promise<Row[]> {
  const [part, all, unplanned] = [await run('part'), await run('all'), await run('part', '--no-plan')];
  const sent = (work: string, requests: readonly Request[], target?: number): Row => {
    const measured = requests.reduce((sum, { body }) => sum + Buffer.byteLength(body), 0) / 1000;
    return { work, measured, baseline: TARGET.kilobytes, unit: 'KB', target };
  };
  return [
    sent('sent for a one-line fix', part, 1),
    { work: 'its requests', measured: part.length, baseline: TARGET.requests, unit: 'requests', target: 1 },
    sent('the same, reading the whole file and all test output', all),
    sent('the first, with --no-plan', unplanned),
  ];
}

function run(appetite: Appetite, ...flags: string[]): Promise<Request[]> {
  return withCleanup(async (defer) => {
    const requests: Request[] = [];
    const served = await serveModel((request) => {
      requests.push(request);
      request.callAll(reply(request, appetite));
    }, defer);
    const root = makeRepository(defer);
    const models = join(root, '../models.yaml');
    fs.writeFileSync(models, served['config/models.yaml'] ?? '');
    await finish(startProgram([...OURS, 'do', GOAL, '--models', models, ...flags], root));
    return requests;
  });
}

/** Another repository needs the same fault, and a module that parses options in the same way. It is only copied. */
function makeRepository(defer: Defer): string {
  const given = process.env.HARNESSIE_BENCH_REPOSITORY;
  const root = makeProject(given ? {} : sampleFiles(), defer);
  if (given) {
    fs.cpSync(given, root, { recursive: true, verbatimSymlinks: true });
    return root;
  }
  const git = (...args: string[]): unknown =>
    execFileSync('git', ['-c', 'user.name=Bench', '-c', 'user.email=bench@example.com', ...args], { cwd: root });
  git('init', '-q');
  git('add', '-A');
  for (const unit of ['hours', 'days', 'weeks', 'months', 'years'])
    git('commit', '-q', '--no-gpg-sign', '--allow-empty', '-m', `Read an option in ${unit}, and test that`);
  return root;
}

interface Seen {
  readonly task: string;
  /** The results of the conversation's calls so far. */
  readonly results: readonly string[];
  readonly turn: number;
}

function reply({ body }: Request, appetite: Appetite): Call[] {
  const {
    messages,
    tools,
  }: { messages: { role: string; content: string }[]; tools: { function: { name: string } }[] } = JSON.parse(body);
  const said = (role: string): string[] => messages.filter((each) => each.role === role).map(({ content }) => content);
  const seen = { task: said('user')[0] ?? '', results: said('tool'), turn: said('assistant').length };
  const has = (name: string): boolean => tools.some((tool) => tool.function.name === name);
  if (has('submit_packets')) return plan(seen);
  if (has('submit_exam')) return examine(seen);
  return has('submit_verdict') ? judge(seen) : work(seen, appetite);
}

/** Stops the benchmark if the request did not show it. */
function find(text: string | undefined, pattern: RegExp): string[] {
  const found = pattern.exec(text ?? '');
  if (!found) throw new Error(`The request does not show ${pattern}:\n${text}`);
  return found.slice(1);
}

function findModule(task: string): string {
  return find(task, /^\.\/:.* (\w+\.js)\b/m)[0] ?? '';
}

function plan({ task }: Seen): Call[] {
  const writes = [findModule(task), ...find(task, /^(test\/):/m)];
  const acceptance = ['0xFF is read as 255.', 'Other values are read as before.'];
  return [
    [
      'submit_packets',
      { packets: [{ id: 'hex', task: 'Read upper-case hexadecimal as a number', acceptance, writes }] },
    ],
  ];
}

function examine({ task, results, turn }: Seen): Call[] {
  const path = findModule(task);
  if (turn === 0) return [['read_file', { path }]];
  find(results[0], /module\.exports = function/);
  const probe = (claim: number, basis: string, text: string, expect: string): object => {
    const command = `node -p "JSON.stringify(require('./${path}')(['--k', '${text}']).k)"`;
    return { claim, basis, command, expect };
  };
  const claims = ['Hexadecimal with upper-case digits is a number.', 'Other values are read as before.'];
  const probes = [
    probe(1, 'goal', '0x1AB3', '6835'),
    probe(2, 'old', '0x2e', '46'),
    probe(2, 'old', '0x', '"0x"'),
    probe(2, 'old', '0xG1', '"0xG1"'),
  ];
  return [['submit_exam', { claims, probes }]];
}

/** It searches, reads, edits, tests and finishes, each in a request of its own. */
function work({ task, results, turn }: Seen, appetite: Appetite): Call[] {
  if (turn === 0)
    return [
      ['accept_task', {}],
      ['search_files', { pattern: '0x', glob: '*.js' }],
    ];
  const [path, line] = find(results[1], /^([^/:]+):(\d+):.*\^0x/m);
  const range = { offset: Math.max(1, Number(line) - LINES_AROUND), limit: 2 * LINES_AROUND };
  if (turn === 1) return [['read_file', appetite === 'part' ? { path, ...range } : { path }]];
  const [pattern] = find(results[2], /(\/\^0x\S+?\$\/)/);
  if (turn === 2) return [['edit_file', { path, old_text: pattern, new_text: `${pattern}i` }]];
  const [check] = find(task, /must pass these checks.*\n- (.+)/);
  const command = appetite === 'part' ? `(${check}; echo "status $?") 2>&1 | tail -n 20` : check;
  if (turn === 3) return [['run_shell', { command }]];
  find(results[4], appetite === 'part' ? /^status 0$/m : /^exit=0$/m);
  return [
    ['task_complete', { report: `The pattern for hexadecimal in ${path} now ignores case. \`${check}\` passes.` }],
  ];
}

function judge({ task }: Seen): Call[] {
  const [changed] = find(task, /^\+\s*(.*\$\/i.*)$/m);
  const claims = [1, 2].map((number) => {
    const [claim] = find(task, new RegExp(`^${number}\\. (.+)$`, 'm'));
    const [probe] = find(task, new RegExp(`^(Probe \\d) \\(claim ${number}.*passes now$`, 'm'));
    return { claim, status: 'met', evidence: `${probe} passes, and the only changed line is: ${changed}` };
  });
  return [['submit_verdict', { claims }]];
}
