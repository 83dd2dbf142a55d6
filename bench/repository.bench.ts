/** What a one-line fix by `do` costs in a large repository, with every run of the gate, against cloning it. */
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { interleave, type Row, time } from './support/measure.ts';
import { OURS, timeProgram } from './support/program.ts';
import { type Defer, makeProject, withCleanup } from './support/project.ts';

type Call = readonly [tool: string, args: object];

interface Layout {
  readonly name: string;
  place(n: number): string;
}

/** In the second the gate must read the source, to tell who uses each test folder, and the changed files sort first. */
const LAYOUTS: readonly Layout[] = [
  { name: 'in plain folders', place: (n) => `modules/part-${Math.floor(n / 100)}/file-${n}.js` },
  {
    name: 'in packages',
    place: (n) =>
      `units/unit-${Math.floor(n / 100)}/${n % 100 < 90 ? 'src' : 'test'}/${Math.floor(n / 10)}/file-${n}.js`,
  },
];
const SIZES = (process.env.BENCH_FILES ?? '10000,100000').split(',').map(Number);
const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);
const LINES_PER_FILE = 80;
const ROWS = ['baseline', 'work', 'originals', 'new_tests'];

const suite = (name: string, claim: string): string =>
  `const lib = require('../src/lib.js');\nrequire('node:test')('${name}', () => require('assert').ok(${claim}));\n`;
const probe = (field: string, expect: string, basis: string): object => ({
  claim: 1,
  command: `node -p "require('./src/lib.js').${field}"`,
  expect,
  basis,
});

/** Each role's calls, by the tool that only it is offered. The worker has none of those. */
const SCRIPTS: Record<string, readonly Call[]> = {
  submit_packets: [
    [
      'submit_packets',
      { packets: [{ id: 'fix', task: 'Make it two.', acceptance: ['Two.'], writes: ['src/', 'test/'] }] },
    ],
  ],
  submit_exam: [['submit_exam', { claims: ['n is 2.'], probes: [probe('n', '2', 'goal'), probe('m', '0', 'old')] }]],
  submit_verdict: [['submit_verdict', { claims: [{ claim: 'n is 2.', status: 'met', evidence: 'The tests pass.' }] }]],
  task_complete: [
    ['accept_task', {}],
    ['write_file', { path: 'src/lib.js', content: 'exports.m = 0;\nexports.n = 2;\n' }],
    ['write_file', { path: 'test/two.test.js', content: suite('is two', 'lib.n === 2') }],
    ['run_shell', { command: 'node --test test/two.test.js' }],
    ['task_complete', { report: 'It is two.' }],
  ],
};

export async function measure(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const layout of LAYOUTS) {
    for (const count of SIZES) rows.push(...(await withCleanup((defer) => measureAt(count, layout, defer))));
  }
  return rows;
}

async function measureAt(count: number, layout: Layout, defer: Defer): Promise<Row[]> {
  const url = await serveScripts(defer);
  const root = makeProject({}, defer);
  const bytes = fillRepository(root, count, layout);
  const [clone, home] = [join(dirname(root), 'clone'), join(root, '.git/harnessie')];
  const flags = ['--model', 'scripted', '--base-url', url, '--check', 'node --test test/*.test.js'];
  const before = diskBytes(join(root, '.git'));
  let kept = 0;
  const times = await interleave(
    {
      clone(): number {
        execFileSync('sync');
        const taken = time(() => git(root, 'clone', '--quiet', root, clone));
        fs.rmSync(clone, { recursive: true });
        return taken;
      },
      async fix(): Promise<number> {
        execFileSync('sync');
        const taken = await timeProgram([...OURS, 'do', 'Make n two', ...flags], root);
        requireWholeGate(home);
        kept = Math.max(kept, diskBytes(join(root, '.git')) - before);
        // Each round is a first run.
        fs.rmSync(home, { recursive: true });
        return taken;
      },
    },
    { warmUp: 0, rounds: ROUNDS },
  );
  const among = `among ${count.toLocaleString('en')} files ${layout.name}`;
  return [
    { work: `a fix ${among} / git clone`, measured: times.fix, baseline: times.clone, target: 5 },
    {
      work: `kept in .git ${among} / their size`,
      measured: kept / 1e6,
      baseline: bytes / 1e6,
      unit: 'MB',
      target: 0.1,
    },
  ];
}

/** Commits distinct modules of about 4 KB in one pack. Gives their size. */
function fillRepository(root: string, count: number, { place }: Layout): number {
  const stream = join(dirname(root), 'stream');
  const fd = fs.openSync(stream, 'w');
  fs.writeSync(fd, 'commit refs/heads/main\ncommitter Bench <bench@localhost> 0 +0000\ndata 6\nStart\n');
  let bytes = 0;
  function write(path: string, content: string): void {
    fs.writeSync(fd, `M 100644 inline ${path}\ndata ${content.length}\n${content}`);
    bytes += content.length;
  }
  write('src/lib.js', 'exports.m = 0;\nexports.n = 1;\n');
  write('test/lib.test.js', suite('is positive', 'lib.n > 0'));
  for (let n = 0; n < count; n++) {
    const words =
      createHash('shake128', { outputLength: LINES_PER_FILE * 4 })
        .update(`${n}`)
        .digest('hex')
        .match(/.{8}/g) ?? [];
    const lines = words.map((word, at) => `exports.value${at} = (input) => input + 0x${word};\n`);
    write(place(n), `require('./file-${n - 1}.js');\n${lines.join('')}`);
  }
  fs.closeSync(fd);
  git(root, 'init', '--quiet', '--initial-branch=main');
  const input = fs.readFileSync(stream);
  fs.rmSync(stream);
  execFileSync('git', ['fast-import', '--quiet', '--depth=0'], { cwd: root, env: { PATH: process.env.PATH }, input });
  git(root, 'reset', '--quiet', '--hard');
  return bytes;
}

function git(root: string, ...args: string[]): void {
  execFileSync('git', ['-c', 'gc.auto=0', ...args], { cwd: root, env: { PATH: process.env.PATH }, stdio: 'ignore' });
}

function diskBytes(folder: string): number {
  return Number.parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' }), 10) * 1024;
}

function requireWholeGate(home: string): void {
  const [id = ''] = fs.readdirSync(join(home, 'runs')).filter((name) => /^\d/.test(name));
  const lines = fs
    .readFileSync(join(home, 'runs', id, 'events.jsonl'), 'utf8')
    .trim()
    .split('\n');
  const seen = lines.map((line) => JSON.parse(line)).map(({ kind, purpose }) => (kind === 'check' ? purpose : kind));
  const missing = [...ROWS, 'exam_set', 'probe_run', 'gate_verdict'].filter((each) => !seen.includes(each));
  if (missing.length > 0) throw new Error(`The measured run had no ${missing.join(', ')}.`);
}

async function serveScripts(defer: Defer): Promise<string> {
  let calls = 0;
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(404).end();
    const { tools = [], messages } = JSON.parse(await text(request));
    const offered = tools.map((tool: { function: { name: string } }) => tool.function.name);
    const [, script = []] = Object.entries(SCRIPTS).find(([tool]) => offered.includes(tool)) ?? [];
    const step = messages.filter(({ role }: { role: string }) => role === 'assistant').length;
    const [name, args] = script[step] ?? ['task_complete', { report: 'Done.' }];
    const called = {
      index: 0,
      id: `call_${calls++}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    };
    const choice = { index: 0, delta: { role: 'assistant', tool_calls: [called] }, finish_reason: 'tool_calls' };
    const reply = JSON.stringify({ choices: [choice], usage: { prompt_tokens: 1000, completion_tokens: 20 } });
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${reply}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
