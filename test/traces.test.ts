/** Spans, as a collector on loopback receives them from the real exporter. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { accept, call, done, serveModel, shell } from './support/model-server.ts';
import { exits, gate, makeProject, modelsFor, work } from './support/project.ts';

type Pairs = { key: string; value: object }[];
const plain = (pairs: Pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

async function serveCollector(status = 200) {
  const bodies: string[] = [];
  const tokens: unknown[] = [];
  const server = createServer(async (request, response) => {
    if (request.url === '/v1/traces') bodies.push(await text(request));
    tokens.push(request.headers['x-token']);
    response.writeHead(status).end('{}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  const batches = () => bodies.flatMap((body) => JSON.parse(body).resourceSpans);
  const spans = () =>
    batches()
      .flatMap(({ scopeSpans }) => scopeSpans[0].spans)
      .map((span) => ({ ...span, attributes: plain(span.attributes) }));
  const pathOf = (span: { name: string; parentSpanId?: string }): string => {
    const parent = spans().find(({ spanId }) => spanId === span.parentSpanId);
    return parent ? `${pathOf(parent)} > ${span.name}` : span.name;
  };
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { url, bodies, tokens, batches, spans, paths: () => spans().map(pathOf) };
}

async function setUp(env: object, { status = 200, phase = {}, files = (_url: string) => ({}) } = {}) {
  const collector = await serveCollector(status);
  const first = { ...accept, usage: { input: 100, cached: 60, output: 7 } };
  const model = await serveModel({
    worker: [first, call('CANARY_tool'), shell('echo CANARY-output'), done('CANARY-report')],
  });
  const verify = gate('true CANARY-command', { verifier: 'judge', criteria: 'CANARY-criteria' });
  const project = makeProject(model, [work({ verify, ...phase })], files(model.url));
  Object.assign(project.env, { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url, ...env });
  return { collector, project };
}

test('a run is one trace of nested spans, with usage and no content', async () => {
  const env = { OTEL_SERVICE_NAME: 'nightly', OTEL_EXPORTER_OTLP_HEADERS: 'x-token=made-up' };
  const { collector, project } = await setUp(env);
  exits(await project.cli('run', 'workflow.yaml', '--goal', 'CANARY-goal'), 0);
  const phase = 'invoke_workflow case > phase build';
  expect(collector.paths()).toEqual(
    expect.arrayContaining([
      `${phase} > invoke_agent alice > chat test-model`,
      `${phase} > invoke_agent alice > execute_tool run_shell`,
      `${phase} > check tests`,
      `${phase} > invoke_agent judge > execute_tool submit_verdict`,
    ]),
  );
  const spans = collector.spans();
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  const chats = spans.filter(({ name }) => name.startsWith('chat'));
  expect(chats).toHaveLength(project.events('model_turn').length);
  expect(chats[0].attributes).toMatchObject({
    'gen_ai.provider.name': 'openai',
    'gen_ai.usage.input_tokens': 100,
    'gen_ai.usage.cache_read.input_tokens': 60,
    'gen_ai.usage.output_tokens': 7,
  });
  const failed = spans.filter(({ status }) => status.code === 2);
  expect(failed.map(({ name, attributes }) => [name, attributes['error.type']])).toEqual([
    ['execute_tool unknown', project.events('refusal')[0].error],
  ]);
  for (const span of spans) {
    const parent = spans.find(({ spanId }) => spanId === span.parentSpanId) ?? span;
    expect(BigInt(span.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(parent.startTimeUnixNano));
    expect(BigInt(span.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(parent.endTimeUnixNano));
  }
  expect(plain(collector.batches()[0].resource.attributes)['service.name']).toBe('nightly');
  expect(collector.tokens[0]).toBe('made-up');
  expect(collector.bodies.join()).not.toContain('CANARY');
});

const CAPTURE = { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' };

test('content is sent on request', async () => {
  const { collector, project } = await setUp(CAPTURE);
  exits(await project.run(), 0);
  expect(collector.bodies.join()).toContain('CANARY-output');
});

test('a run with a contained phase sends no content even then', async () => {
  const files = (url: string) => {
    const models = modelsFor(url);
    return {
      'config/models.yaml': { ...models, tiers: { ...models.tiers, local: models.tiers.mid } },
      'config/cascade.yaml': { schema_version: 1, policies: { inside: { ladder: ['local'], contained: true } } },
    };
  };
  const { collector, project } = await setUp(CAPTURE, { phase: { cascade: 'inside' }, files });
  exits(await project.run(), 0);
  expect(collector.paths().join()).toContain('execute_tool run_shell');
  expect(collector.bodies.join()).not.toContain('CANARY');
});

test('a halt marks the phase and the run', async () => {
  const { collector, project } = await setUp({}, { phase: { verify: gate('false') } });
  exits(await project.run(), 2);
  const errors = Object.fromEntries(collector.spans().map(({ name, attributes }) => [name, attributes['error.type']]));
  expect(errors).toMatchObject({
    'check tests': 'check_failed',
    'phase build': 'gate_failed',
    'invoke_workflow case': 'needs_human',
  });
});

test('a collector that refuses costs a warning, not the run', async () => {
  const { project } = await setUp({}, { status: 400 });
  expect(exits(await project.run(), 0).stderr).toContain('Traces could not be sent');
});

test('an address that cannot be read costs a warning, and no other is used in its place', async () => {
  const { collector, project } = await setUp({});
  project.env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT = collector.url.replace('http://', '');
  expect(exits(await project.run(), 0).stderr).toContain('TRACES_ENDPOINT is not an http');
  expect(collector.tokens).toEqual([]);
});

test.each([
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: '' }, false],
  [{ OTEL_SDK_DISABLED: 'TRUE' }, false],
  [{ OTEL_TRACES_EXPORTER: 'none' }, false],
  [{ OTEL_TRACES_EXPORTER: 'otlp' }, true],
])('with %j, the SDK is loaded: %s', async (env, loaded) => {
  const { collector, project } = await setUp({ ...env, NODE_DEBUG: 'esm' });
  expect(exits(await project.run(), 0).stderr.includes('@opentelemetry')).toBe(loaded);
  expect(collector.bodies.length > 0).toBe(loaded);
});

test('verify is traced too', async () => {
  const { collector, project } = await setUp({});
  project.write({ 'claims.md': '- It works\n' });
  exits(await project.cli('verify', '--workspace', 'workspace', '--criteria', 'claims.md', '--check', 'true'), 0);
  expect(collector.paths()).toContain('invoke_workflow verify > invoke_agent code-verifier > chat test-model');
});
