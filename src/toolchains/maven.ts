import fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { Loan, Machine } from '../core/loan.ts';
import { type Ecosystem, locate } from './ecosystem.ts';
import { CHANNEL } from './hooks/protocol.ts';
import { dropLogins, readSettings } from './settings.ts';
import { isFile, type Suite } from './suite.ts';

const PRIVATE = /<(servers|proxies|properties|configuration)\b(?:[^>]*\/>|[\s\S]*?<\/\1\s*>)/g;
const HOLDS_LOGIN = /<(server|proxy|properties)\b|:\/\/[^\s/<]*@/;

function findSuites(folder: string): Suite[] {
  if (!isFile(folder, 'pom.xml')) return [];
  const command = `${isFile(folder, 'mvnw') ? './mvnw' : 'mvn'} -B test`;
  return [{ command, runner: 'maven', configFiles: ['pom.xml'], call: /^(mvn|\.\/mvnw) (clean )?test$/ }];
}

function readXml(folder: string, name: string): string {
  return readSettings(folder, name).replace(/<!--[\s\S]*?-->/g, '');
}

/** Mirrors and repositories stay, because Maven uses a download only under the name of the place that it came from. */
function withoutLogins(settings: string): string {
  return dropLogins(settings.replace(PRIVATE, '').replace(/<\?xml.*?\?>/, '')).trim() || '<settings/>';
}

/** The settings of each Maven on PATH may hold logins too. It cannot start without them, so it gets another folder. */
function lendInstallation({ env }: Machine): { loan: Loan; options: string } {
  const bins = (env.PATH ?? '').split(':').filter((folder) => isFile(folder, 'mvn'));
  const folders = bins.map((folder) => join(dirname(dirname(fs.realpathSync(join(folder, 'mvn')))), 'conf'));
  const closed = folders.filter((folder) => HOLDS_LOGIN.test(readXml(folder, 'settings.xml')));
  const credentials = closed.map((folder) => fs.realpathSync(join(folder, 'settings.xml')));
  const [conf] = folders;
  if (conf === undefined || !closed.includes(conf)) return { loan: { credentials }, options: '' };
  const homeFiles = { '.m2/conf/settings.xml': withoutLogins(readXml(conf, 'settings.xml')) };
  const homeLinks = { '.m2/conf/logging': join(conf, 'logging') };
  return { loan: { credentials, homeFiles, homeLinks }, options: ' -Dmaven.conf=$HOME/.m2/conf' };
}

function lend(machine: Machine): Loan[] {
  const { env, home, offline } = machine;
  const own = join(home, '.m2');
  const settings = withoutLogins(readXml(own, 'settings.xml'));
  const named =
    /-Dmaven\.repo\.local=(\S+)/.exec(env.MAVEN_OPTS ?? '')?.[1] ??
    /<localRepository>\s*(.*?)\s*<\//.exec(settings)?.[1];
  const repository = resolve(own, named?.replace(/\$\{(user\.home|env\.HOME)\}/, () => home) || 'repository');
  const wrapper = join(locate(machine, 'MAVEN_USER_HOME', '.m2'), 'wrapper');
  const toolchains = readXml(own, 'toolchains.xml');
  const listed = [...toolchains.matchAll(/<jdkHome>\s*(.*?)\s*<\//g)].map(([, folder = '']) => folder);
  const jdks = [env.JAVA_HOME ?? '', ...listed].filter(
    (folder) => folder.startsWith('/') && isFile(folder, 'bin/java'),
  );
  const installation = lendInstallation(machine);
  const homeFiles = {
    // Java does not take its home folder from HOME. In a check, a failing test must not end the build.
    '.mavenrc': `MAVEN_OPTS="-Duser.home=$HOME${installation.options} \${${CHANNEL}:+-Dmaven.test.failure.ignore=true} $MAVEN_OPTS"\n`,
    '.m2/settings.xml': settings
      .replace(/<(localRepository|offline)>[\s\S]*?<\/\1>/g, '')
      .replace(
        /<settings\b([^>]*?)(\/?)>/,
        (_, rest, empty) => `<settings${rest}><offline>${offline}</offline>${empty && '</settings>'}`,
      ),
    ...(toolchains && { '.m2/toolchains.xml': toolchains }),
  };
  const homeLinks = { '.m2/repository': repository, '.m2/wrapper': wrapper };
  return [
    installation.loan,
    { readable: jdks, caches: [repository, wrapper], homeFiles, homeLinks, variables: { JAVA_HOME: env.JAVA_HOME } },
  ];
}

/** Surefire ends each module with its totals. A test process that died has reported only some of its tests. */
function countFailures(stdout: string): number {
  if (/^\S*ERROR\S* .*(The forked VM terminated|(error|timeout) in the fork)/m.test(stdout))
    return Number.POSITIVE_INFINITY;
  const totals = stdout.matchAll(/Tests run: \d+, Failures: (\d+), Errors: (\d+), Skipped: \d+(, Flakes: \d+)?\r?$/gm);
  return [...totals].reduce((sum, [, failures, errors]) => sum + Number(failures) + Number(errors), 0);
}

export const maven: Ecosystem = {
  manifests: ['pom.xml'],
  findSuites,
  reports: { runner: 'maven', path: /(^|\/)(surefire|failsafe)-reports\/TEST-[^/]*\.xml$/, countFailures },
  lend,
};
