import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { homedir } from 'node:os';
import { describe, expect, test } from 'vitest';
import { checkCopy } from '../src/gate/checks.ts';
import { admitSandbox } from '../src/sandbox/admit.ts';
import { buildReport } from '../src/toolchains/report.ts';
import { findSuites } from '../src/toolchains/suites.ts';
import { at, forEachBackend, write } from './support/backends.ts';
import { admitted, copyBench } from './support/copy-bench.ts';
import { makeRepository } from './support/git-fixture.ts';
import { FULL } from './support/sample.ts';

const has = (program: string) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;
const statuses = ({ report }) => Object.fromEntries(report.tests.map(({ id, status }) => [id, status]));

async function bench(files: Record<string, string>) {
  const repository = makeRepository(files);
  const { services, imported, work } = await copyBench(repository);
  services.project.tools.checkTimeoutSeconds = 300;
  const grant = { role: 'worker', agent: 'builder', phase: 'work', network: false, protect: [] };
  let rows = 0;
  async function check(command = findSuites(repository.root)[0].command, purpose = 'work', tree = imported.base) {
    const terms = {
      key: `row${++rows}`,
      grant,
      attempt: 1,
      purpose,
      proofs: 'proofs',
      label: `${rows}`,
      reads: 'tests',
    };
    const checks = [{ name: 'tests', command }];
    return (await checkCopy(services, { ...terms, checks }, { tree, origin: repository.root }))[0];
  }
  return { check, work };
}

await forEachBackend(({ name, lends, sh }) => {
  const admit = async (PATH = '') =>
    (await admitSandbox({ HARNESSIE_SANDBOX: name, HOME: at('home'), PATH: `${PATH}:${process.env.PATH}` })).sandbox;

  test.runIf(lends)('tools get their settings and downloads, and no login', async () => {
    const server = '<servers><server><password>CANARY</password></server></servers>';
    const secrets = {
      'home/.m2/settings.xml': `\uFEFF<settings>\r\n<!-- CANARY -->${server}<mirrors><mirror><id>inhouse</id><url>https://u:CANARY@example.test</url></mirror></mirrors><profiles><profile><properties><pw>CANARY</pw></properties></profile></profiles></settings>`,
      'maven/conf/settings.xml': `<settings>${server}</settings>`,
      'home/.gradle/gradle.properties': 'password=CANARY\r\norg.gradle.parallel=true\r\n',
      'home/.cargo/config.toml': '[registries.own]\nindex = "sparse+https://example.test/"\ntoken = "CANARY"\n',
      'home/.config/go/env': 'GOFLAGS=-tags=own\nGOPROXY=https://u:CANARY@example.test\n',
      'home/.config/mise/config.toml': '[env]\nTOKEN = "CANARY"\n[tools]\nnode = "18"\n',
    };
    write({ ...secrets, 'maven/bin/mvn': '', 'maven/bin/m2.conf': '', 'home/.local/share/mise/installs/': '' });
    write({ 'home/.m2/repository/a': 'one.jar', 'home/.gradle/caches/modules-2/a': 'two.jar' });
    const real = Object.keys(secrets).map(at).join(' ');
    const output = await sh(`cat ${real}; env; find -L ~ -type f -exec cat {} +`, {}, await admit(at('maven/bin')));
    expect(output).not.toContain('CANARY');
    const kept = [
      '<id>inhouse',
      '<offline>true',
      'parallel=true',
      'sparse+',
      '-tags=own',
      '"18"',
      'one.jar',
      'two.jar',
    ];
    expect(kept.filter((text) => !output.includes(text))).toEqual([]);
  });

  test.runIf(lends)('a version that was chosen out of sight still holds', async () => {
    write({
      ...{ 'home/.pyenv/': '', '.python-version': '3.11.9\r\n', 'home/.asdf/': '' },
      ...{ 'home/.tool-versions': 'nodejs 18.0.0\nruby 3.3.0', '.tool-versions': 'nodejs 20.1.0 # here\r\n' },
      'home/.rustup/settings.toml': `[overrides]\n"${at('ws')}" = "nightly"\n`,
    });
    const output = await sh('echo $PYENV_VERSION $RUSTUP_TOOLCHAIN; cat ~/.tool-versions', {}, await admit());
    expect(output).toBe('3.11.9 nightly\nnodejs 20.1.0\nruby 3.3.0\n');
  });

  test.runIf(lends && has('mise'))("mise's shims take the global, inherited and local choices", async () => {
    const data = 'home/.local/share/mise';
    for (const [tool, version] of [
      ['node', '18.0.0'],
      ['node', '20.0.0'],
      ['go', '1.20.1'],
      ['go', '1.21.1'],
      ['deno', '1.0.0'],
      ['deno', '2.0.0'],
    ])
      write({ [`${data}/installs/${tool}/${version}/bin/${tool}`]: `#!/bin/sh\necho ${tool} ${version}` });
    write({
      [`${data}/shims/`]: '',
      'home/.config/mise/config.toml': '[tools]\nnode = "18"\ngo = "1.21"\n',
      '.tool-versions': 'go 1.20.1\n',
      'ws/mise.toml': '[tools]\ndeno = "2"\n',
      'ws/mise.local.toml': '[tools]\ndeno = "1"\n',
    });
    const mise = fs.realpathSync(String(spawnSync('sh', ['-c', 'command -v mise']).stdout).trim());
    for (const tool of ['node', 'go', 'deno']) fs.symlinkSync(mise, at(`${data}/shims/${tool}`));
    const output = await sh('node; go; deno', {}, await admit(at(`${data}/shims`)));
    expect(output).toBe('node 18.0.0\ngo 1.20.1\ndeno 1.0.0\n');
  });
});

test.each([
  'Tests run: 2, Failures: 0, Errors: 1, Skipped: 0\n',
  '[ERROR] The forked VM terminated without properly saying goodbye.\n',
  'Failed tests in :test: 1\n',
])('report files must bear out %j', (stdout) => {
  const xml = '<testsuite><testcase classname="A" name="a"/></testsuite>';
  const readXml = () =>
    ['target/surefire-reports', 'build/test-results/test'].map((folder) => [`${folder}/TEST-A.xml`, xml]);
  expect(buildReport({ root: '/p', runs: [], faults: [], exitCode: 0, stdout, readXml }).faults).toHaveLength(1);
});

describe.skipIf((await admitted()).kind !== 'admitted')('in a copy', () => {
  test('only the baseline on untouched code writes the cache that other rows start from', async () => {
    const { check, work } = await bench({ 'a.go': 'old' });
    const leave = (name: string) => `mkdir -p $GOCACHE; ls $GOCACHE; touch $GOCACHE/${name}`;
    const changed = await work({ 'a.go': 'new' });
    expect((await check(leave('later-phase'), 'baseline', changed)).output).toBe('');
    expect((await check(leave('probe'))).output).toBe('');
    expect((await check(leave('std'), 'baseline')).output).toBe('');
    expect((await check(leave('poison'), 'work', changed)).output).toBe('std\n');
    expect((await check(leave('again'), 'work', changed)).output).toBe('std\n');
    expect((await check(leave('cgo'), 'work', await work({ 'a.h': '' }))).output).toBe('');
  });

  test.runIf(FULL && has('ctest'))('CTest names each test, and a missing program is a failure', async () => {
    const tests = ['ok COMMAND true', 'bad COMMAND false', 'absent COMMAND ./absent', 'off COMMAND false'];
    const lists = `cmake_minimum_required(VERSION 3.21)\nproject(p NONE)\nenable_testing()\n${tests.map((each) => `add_test(NAME ${each})\n`).join('')}set_tests_properties(off PROPERTIES DISABLED 1)\n`;
    const result = await (await bench({ 'CMakeLists.txt': lists })).check();
    expect(result).toMatchObject({ passed: false, report: { rest: 'passed', faults: [] } });
    expect(statuses(result)).toEqual({
      'ctest > ok': 'passed',
      'ctest > bad': 'failed',
      'ctest > absent': 'failed',
      'ctest > off': 'skipped',
    });
  });

  const modules = (annotation: string) => ({
    'a/src/test/java/ATest.java': `public class ATest { @${annotation} public void bad() { throw new Error("no"); } }`,
    'b/src/test/java/BTest.java': `public class BTest { @${annotation} public void ok() {} }`,
  });
  async function expectBothModules(files: Record<string, string>) {
    const result = await (await bench(files)).check();
    expect(result, result.output).toMatchObject({ passed: false, exitCode: 1, report: { rest: 'passed', faults: [] } });
    expect(Object.values(statuses(result)).sort()).toEqual(['failed', 'passed']);
  }

  const plugins = { resources: '3.3.1', compiler: '3.13.0', surefire: '3.2.5' };
  const isDownloaded = ([name, version]) =>
    fs.existsSync(`${homedir()}/.m2/repository/org/apache/maven/plugins/maven-${name}-plugin/${version}`);
  test.runIf(FULL && has('mvn') && Object.entries(plugins).every(isDownloaded))(
    'Maven goes on to a module that needs the failing one',
    async () => {
      const pom = (body: string) => `<project><modelVersion>4.0.0</modelVersion>${body}</project>`;
      const named = (id: string) => `<groupId>g</groupId><artifactId>${id}</artifactId><version>1</version>`;
      const needs = (body: string) => `<dependencies><dependency>${body}</dependency></dependencies>`;
      const build = Object.entries(plugins).map(
        ([name, version]) =>
          `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`,
      );
      const junit = needs(
        '<groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version>',
      );
      await expectBothModules({
        ...modules('org.junit.jupiter.api.Test'),
        'pom.xml': pom(
          `${named('top')}<packaging>pom</packaging><modules><module>a</module><module>b</module></modules>${junit}<build><plugins>${build.join('')}</plugins></build>`,
        ),
        'a/pom.xml': pom(`<parent>${named('top')}</parent>${named('a')}`),
        'b/pom.xml': pom(`<parent>${named('top')}</parent>${named('b')}${needs(named('a'))}`),
      });
    },
    300_000,
  );

  test.runIf(FULL && has('gradle') && fs.existsSync('/usr/share/java/junit4.jar'))(
    'Gradle goes on to the next module',
    async () => {
      await expectBothModules({
        ...modules('org.junit.Test'),
        'settings.gradle': "include 'a', 'b'",
        'build.gradle':
          "subprojects { apply plugin: 'java'; dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') } }",
      });
    },
    300_000,
  );
});
