/** The viewer in the Chromium on PATH: a log of 100,000 events against one of 1,000, with the boundary on. */

import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, chromium } from 'playwright-core';
import type { RunEvent } from '../src/core/events.ts';
import { keys } from '../src/core/steps.ts';
import { openRecord } from '../src/run/record.ts';
import type { Row } from './support/measure.ts';

const TURNS_PER_ATTEMPT = 250;

/** Gives the 95th percentile of 200 frames, each scrolled to a far place. */
const SCROLL = `(async () => {
  const [rows, frames] = [document.querySelector('.rows'), []];
  for (let at = 0, last = await new Promise(requestAnimationFrame); at < 200; at++) {
    rows.scrollTop = (((at * 37) % 200) / 200) * rows.scrollHeight;
    const now = await new Promise(requestAnimationFrame);
    frames.push(now - last);
    last = now;
  }
  return frames.sort((a, b) => a - b)[189];
})()`;
const FILTER = `(async () => {
  const [input, start] = [document.querySelector('[type=search]'), performance.now()];
  input.value = 'file-123.ts';
  input.dispatchEvent(new Event('input'));
  while (!document.querySelector('.filters output').textContent.startsWith('1 of')) await new Promise(requestAnimationFrame);
  return performance.now() - start;
})()`;

function describeTurn(turn: number): RunEvent[] {
  const attempt = keys.attempt(keys.visit('build', 1), Math.floor(turn / TURNS_PER_ATTEMPT) + 1);
  const key = keys.turn(keys.conversation(attempt, 'worker'), turn);
  const actor = { role: 'worker', agent: 'alice', phase: 'build' } as const;
  const usage = {
    usd: 0.001,
    tokens: 900,
    input_tokens: 800,
    output_tokens: 100,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
  };
  const call = { tool: 'read_file', provenance: 'builtin', ok: true, arguments: `{"path":"src/file-${turn}.ts"}` };
  return [
    {
      kind: 'model_turn',
      key,
      ...actor,
      ...usage,
      step: turn,
      stop_reason: 'tool_use',
      tool_calls: ['read_file'],
      tier: 'mid',
      model: 'scripted',
      provider: 'mock',
    },
    {
      kind: 'tool_result',
      key: keys.call(key, 1),
      ...actor,
      ...call,
      content: `export const value${turn} = compute(${turn});\n`.repeat(6),
    },
  ];
}

async function writeRun(home: string, events: number): Promise<void> {
  const record = await openRecord({ home, id: 'long', create: true, inPostgres: false, env: {}, durable: false });
  await record.emit(
    {
      kind: 'run_configured',
      format_version: 1,
      workflow: 'workflow.yaml',
      goal: 'Read',
      boundary: { contextual: false },
    },
    { kind: 'phase_start', phase: 'build', visit: 1, spent_usd: 0, spent_tokens: 0 },
  );
  for (let turn = 1; turn < events / 2; turn++) await record.emit(...describeTurn(turn));
  await record.close();
}

async function timeViewer(browser: Browser, events: number): Promise<Map<string, number>> {
  const home = fs.mkdtempSync(join(tmpdir(), 'harnessie-bench-'));
  await writeRun(home, events);
  const server = spawn(process.execPath, ['dist/cli.js', '--root', home, 'ui', '--json']);
  try {
    const { url } = JSON.parse((await once(server.stdout, 'data'))[0]);
    const page = await browser.newPage();
    page.setDefaultTimeout(120_000);
    const times = new Map<string, number>();
    async function visit(work: string, address: string, selector: string): Promise<void> {
      const start = performance.now();
      await page.goto(new URL(address, url).href);
      await page.locator(selector).first().waitFor();
      times.set(work, performance.now() - start);
    }
    await visit('first page, with the audit', url, '.run-row');
    await visit('an attempt', '#/attempts?run=long&attempt=2', '.step');
    await visit('the first rows of the timeline', '#/timeline?run=long', '.rows [role=option]');
    await visit('the rest of its rows', '#/timeline?run=long', '.filters output:not(:has-text("reading"))');
    times.set('a frame while scrolling, 95th percentile', await page.evaluate(SCROLL));
    times.set('a filter', await page.evaluate(FILTER));
    await page.close();
    return times;
  } finally {
    server.kill();
    fs.rmSync(home, { recursive: true });
  }
}

export async function measure(): Promise<Row[]> {
  const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() });
  try {
    const [short, long] = [await timeViewer(browser, 1000), await timeViewer(browser, 100_000)];
    return [...long].map(([work, measured]) => ({ work, measured, baseline: short.get(work) ?? 0 }));
  } finally {
    await browser.close();
  }
}
