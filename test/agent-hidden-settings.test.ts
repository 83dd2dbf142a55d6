/** What a preset is not shown. A shell script stands in for opencode, and the model is scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { serveModel } from './support/model-server.ts';
import { exits, makeProject, work } from './support/project.ts';

test("opencode sees none of the repository's settings, wherever their links lead", async () => {
  const project = makeProject(await serveModel(), [work({ outside_agent: 'opencode' })], {
    'workspace/opencode.json': 'SETTING',
    'workspace/shared/plugin.js': 'PLUGIN',
    'workspace/plain.txt': 'plain',
    '../bin/opencode': '#!/bin/sh\ncat opencode.json .opencode/plugin.js plain.txt > seen.txt\nexit 0\n',
  });
  fs.chmodSync(project.path('../bin/opencode'), 0o755);
  project.env.PATH = `${project.path('../bin')}:${project.env.PATH}`;
  const link = project.path('workspace/.opencode');

  fs.symlinkSync('.', link);
  expect(exits(await project.run(), 2).stdout).toContain('cannot be hidden from the agent');
  fs.rmSync(link);
  fs.symlinkSync('shared', link);
  exits(await project.run(), 0);
  expect(['seen.txt', 'opencode.json'].map((name) => project.read(`workspace/${name}`))).toEqual(['plain', 'SETTING']);
});
