import { join } from 'node:path';
import type { Loan, Machine } from '../core/loan.ts';
import { type Ecosystem, locate } from './ecosystem.ts';
import { CHANNEL } from './hooks/protocol.ts';
import { dropSecrets, pick, readAssignments } from './settings.ts';
import { isFile, type Suite } from './suite.ts';

const MANIFESTS = ['build.gradle', 'build.gradle.kts', 'settings.gradle', 'settings.gradle.kts'];
const KEPT = /^org\.gradle\.(java\.(home|installations\.[\w-]+)|parallel|workers\.max)$/;
/** A result from a cache would be no test of this code. */
const FORCED = {
  'org.gradle.daemon': 'false',
  'org.gradle.caching': 'false',
  'org.gradle.configuration-cache': 'false',
};
/** In a check, a failing test must not end the build. */
const KEEP_GOING = `
if (System.getenv('${CHANNEL}')) gradle.taskGraph.whenReady { graph ->
  graph.allTasks.findAll { it instanceof Test }.each { task ->
    task.ignoreFailures = true
    task.afterSuite { suite, result -> if (!suite.parent) println "\\nFailed tests in $task.path: $result.failedTestCount" }
  }
}
`;

function findSuites(folder: string): Suite[] {
  const configFiles = MANIFESTS.filter((name) => isFile(folder, name));
  const hasWrapper = isFile(folder, 'gradlew');
  // A project that has both builds runs the same tests with either.
  if (configFiles.length === 0 || isFile(folder, 'pom.xml')) return [];
  const command = `${hasWrapper ? './gradlew' : 'gradle'} test`;
  return [{ command, runner: 'gradle', configFiles, call: /^(gradle|\.\/gradlew) (clean )?test$/ }];
}

function lend(machine: Machine): Loan[] {
  const own = locate(machine, 'GRADLE_USER_HOME', '.gradle');
  const parts = ['caches/modules-2', 'wrapper/dists', 'jdks'];
  const kept = dropSecrets(pick(readAssignments(own, 'gradle.properties'), KEPT));
  const jdks = Object.values(kept).flatMap((value) => value.split(','));
  const properties = Object.entries({ ...kept, ...FORCED }).map(([name, value]) => `${name}=${value}\n`);
  return [
    {
      readable: jdks.filter((folder) => folder.startsWith('/') && isFile(folder, 'bin/java')),
      caches: parts.map((part) => join(own, part)),
      homeLinks: Object.fromEntries(parts.map((part) => [`.gradle/${part}`, join(own, part)])),
      homeFiles: {
        '.gradle/gradle.properties': properties.join(''),
        '.gradle/init.d/sandbox.gradle': (machine.offline ? 'gradle.startParameter.offline = true' : '') + KEEP_GOING,
      },
      variables: { GRADLE_USER_HOME: '~/.gradle' },
    },
  ];
}

function countFailures(stdout: string): number {
  return [...stdout.matchAll(/^Failed tests in \S+: (\d+)$/gm)].reduce((sum, [, count]) => sum + Number(count), 0);
}

export const gradle: Ecosystem = {
  manifests: MANIFESTS,
  findSuites,
  reports: { runner: 'gradle', path: /(^|\/)test-results\/(.+\/)?TEST-[^/]*\.xml$/, countFailures },
  lend,
};
