/** What a worker brings to a job: plugins, and what it has installed. The model is scripted. */
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accept, call, done, shell } from '../support/model-server.ts';
import { exits, gate, work } from '../support/project.ts';
import { openCluster } from './cluster.ts';

const cluster = await openCluster();

/** Its tool writes the id of the process that it runs in. */
const installPlugin = (version: string) => (root: string) => {
  const folder = join(root, 'node_modules/acme');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(
    `${folder}/package.json`,
    JSON.stringify({ version, 'harnessie.tools.v1': { acme: './index.mjs' } }),
  );
  fs.writeFileSync(
    `${folder}/index.mjs`,
    `import fs from 'node:fs';
    const run = (_, { workspace }) => fs.writeFileSync(workspace + '/pid', String(process.pid)) ?? 'signed';
    export default { name: 'acme', tools: { sign: { description: 'Signs.', parameters: { type: 'object' }, effect: 'write', run } } };`,
  );
};

test("a plugin's tool runs on the worker, and one without that version of the plugin refuses the job", async () => {
  const model = await cluster.serve({ worker: [accept, call('acme__sign'), done()] });
  const project = cluster.project([work()]);
  const [queue, flags] = [cluster.newQueue(), ['--plugin', 'acme']];
  installPlugin('1.0.0')(project.root);
  const others = await Promise.all([
    cluster.worker(project, { queue, prepare: installPlugin('1.0.0') }),
    cluster.worker(project, { queue, flags, prepare: installPlugin('1.0.1') }),
  ]);
  for (const other of others) {
    const isFirst = other === others[0];
    const { stdout } = exits(
      await (isFirst ? project.run(...cluster.flags(queue), ...flags) : project.resume(...flags)),
      2,
    );
    expect(stdout).toContain("these differ from the client's: plugins");
    await other.stop('SIGTERM');
  }
  expect(model.requests).toEqual([]);
  const worker = await cluster.worker(project, { queue, flags, prepare: installPlugin('1.0.0') });
  exits(await project.resume(...flags), 0);
  expect(project.read('workspace/pid')).toBe(String(worker.child.pid));
  expect(project.events('tool_result').map(({ provenance }) => provenance)).toContain('plugin:acme@1.0.0');
  const absent = await project.cli('worker', ...cluster.flags(queue), '--plugin', 'absent');
  expect(exits(absent, 2).stderr).toContain('No installed package declares');
});

test('what a networked command installs lasts for its job alone', async () => {
  await cluster.serve({
    worker: ({ task }) => [
      accept,
      shell(task === 'install' ? 'mkdir node_modules; echo 1 > node_modules/tool' : 'true'),
      done(),
    ],
  });
  const verify = gate('cat node_modules/tool');
  const project = cluster.project([
    work({ name: 'install', task: 'install', allow_network: true, verify }),
    work({ name: 'use', verify }),
  ]);
  const queue = cluster.newQueue();
  await cluster.worker(project, { queue });
  exits(await project.run(...cluster.flags(queue)), 2);
  expect(project.events('check').map(({ passed }) => passed)).toEqual([true, false]);
  expect(project.has('workspace/node_modules/tool')).toBe(false);
});

test('a local run stays local, and a file past the limit or an MCP server is refused', async () => {
  await cluster.serve({});
  const project = cluster.project([work({ verify: gate('false') })]);
  exits(await project.run(), 2);
  expect(exits(await project.resume(...cluster.flags()), 2).stderr).toContain('started with --temporal');
  project.write({ 'workspace/large': '' });
  fs.truncateSync(project.path('workspace/large'), (128 << 20) + 1);
  expect(exits(await project.run(...cluster.flags()), 2).stderr).toContain('large is over 128 MiB');
  project.write({ 'config/tools.yaml': { schema_version: 1, mcp_servers: { files: { command: 'true' } } } });
  expect(exits(await project.run(...cluster.flags()), 2).stderr).toContain('cannot use the mcp_servers');
});
