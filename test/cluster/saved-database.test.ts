/** A database that the first release wrote must open in every later one. The model is scripted. */
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { answer } from '../fixtures/cases.ts';
import { exits, gate, makeFolder } from '../support/project.ts';
import { openCluster } from './cluster.ts';
import { sql } from './servers.ts';

const cluster = await openCluster();
const RUN = '20261226-120250-01206F';

const SCHEMA = `SELECT concat_ws(' ', table_name, column_name, udt_name, is_nullable, column_default) AS part
  FROM information_schema.columns WHERE table_schema = 'harnessie'
  UNION ALL SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'harnessie'::regnamespace ORDER BY 1`;

test('a run in the first schema is read, exported and resumed, and migrating gives the schema of a new database', async () => {
  const saved = cluster.postgres.address;
  await sql(saved, fs.readFileSync(new URL('schema-1.sql', import.meta.url), 'utf8'));
  const model = await cluster.serve({});
  const project = cluster.project(
    [
      { name: 'build', mode: 'delegate', task: '{goal}', verify: gate('cat a') },
      { name: 'last', agent: 'alice', task: 'Last', verify: gate('test -e mended') },
    ],
    { 'config/boundary.yaml': { enabled: true }, 'workspace/people.txt': 'Dana\n', 'workspace/a': 'Dana\n' },
  );
  const offline = makeFolder();
  exits(await project.cli('export', RUN, offline.root), 0);
  for (const reader of [project, offline]) {
    expect(JSON.parse((await reader.cli('report', RUN, '--json')).stdout)).toMatchObject({
      status: 'needs_human',
      phases: [{ status: 'passed' }, { status: 'needs_human' }],
      spend: { tokens: 13_679 },
    });
    exits(await reader.cli('audit', RUN), 0);
    expect(exits(await reader.cli('diff', RUN, 'build'), 0).stdout).toContain('+Dana');
    expect(reader.read(`.boundary/${RUN}.json`)).toContain('dana@clinic.org');
  }

  project.write({ 'workspace/mended': '', [`.harnessie/runs/${RUN}/started-here`]: '' });
  await cluster.worker(project, {});
  expect(answer(await project.cli('resume', RUN, ...cluster.flags(), '--json'), 0).status).toBe('passed');
  expect(new Set(model.requests.map(({ role }) => role))).toEqual(new Set(['worker']));
  exits(await project.cli('audit', RUN), 0);

  await sql(saved, 'CREATE DATABASE fresh');
  const fresh = saved.replace(/postgres$/, 'fresh');
  offline.env.HARNESSIE_POSTGRES_URL = fresh;
  expect(exits(await offline.cli('export', 'absent', 'out'), 2).stderr).toContain('in this database');
  expect(await sql(saved, SCHEMA)).toEqual(await sql(fresh, SCHEMA));
});
