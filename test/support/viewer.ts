/** The viewer's server in this process, and a client that sends what its page would. */
import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { serveViewer } from '../../src/web/server.ts';
import type { TestProject } from './project.ts';

export async function serve({ root, env }: TestProject, port = 0) {
  const { url, close } = await serveViewer({ root, env, pasteable: (advice) => advice }, port);
  onTestFinished(close);
  const { origin, hash } = new URL(url);
  async function send(path: string, body?: unknown, changed: object = {}) {
    const all = { origin, authorization: `Bearer ${hash.slice('#token='.length)}`, ...changed };
    const headers = Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
    const sent = request(origin + path, { method: body === undefined ? 'GET' : 'POST', headers, agent: false });
    const [response] = await once(sent.end(body === undefined ? undefined : JSON.stringify(body)), 'response');
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  const get = async (path = '') => JSON.parse((await send(`/api/runs${path}`)).text);
  /** Every answer that the page can fetch about a run. */
  async function everything(id: string) {
    const run = await get(`/${id}`);
    const paths = [
      ...['diff', 'timeline/0'],
      ...run.attempts.flatMap((_: unknown, at: number) => [`steps/${at}/0`, `diff/${at}`]),
      ...Array.from({ length: run.events }, (_, at) => `event/${at + 1}`),
    ];
    const answers = [run, await get()];
    for (const path of paths) answers.push(await get(`/${id}/${path}`));
    expect(answers.filter((answer) => answer.error)).toEqual([]);
    return JSON.stringify(answers);
  }
  return { url, send, get, everything };
}
