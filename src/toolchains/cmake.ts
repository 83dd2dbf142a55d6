import { availableParallelism } from 'node:os';
import type { Loan, Machine } from '../core/loan.ts';
import { type Ecosystem, passVariables } from './ecosystem.ts';
import { parseJunit } from './junit.ts';
import { type Parsed, readText, type Suite } from './suite.ts';

const HAS_TESTS = /^\s*(enable_testing\s*\(|include\s*\(\s*CTest\s*\))/im;
const TESTS_OFF =
  /^\s*option\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE)_(?:UNIT_?)?TEST(?:S|ING)?)\s+"[^"]*"\s*(?:OFF\s*)?\)/gim;
/** What make and CMake take from the environment to find a compiler and libraries. */
const CHOICES = [
  'CC',
  'CXX',
  'CFLAGS',
  'CXXFLAGS',
  'CPPFLAGS',
  'LDFLAGS',
  'PKG_CONFIG_PATH',
  'CMAKE_PREFIX_PATH',
  'CMAKE_GENERATOR',
];

/** Only at the top, since a CMake project one folder down is usually someone else's library. */
function findSuites(folder: string, top: string): Suite[] {
  const lists = readText(folder, 'CMakeLists.txt');
  if (folder !== top || !HAS_TESTS.test(lists)) return [];
  const options = [...lists.matchAll(TESTS_OFF)].map(([, name]) => ` -D${name}=ON`).join('');
  const command = `cmake -B build${options} && cmake --build build && ctest --test-dir build --output-on-failure --no-tests=error`;
  return [{ command, runner: 'ctest', configFiles: ['CMakeLists.txt'], call: /^ctest( build)?$/ }];
}

/** CTest's report calls a test skipped when its program is missing, though it fails for that. */
function parseCtest(xml: string): Parsed {
  const tests = parseJunit(xml.replace(/<skipped (?=message="(?!SKIP_|Disabled)[^"]*"\s*\/>)/g, '<failure '));
  return {
    tests: tests.map((test) => ({ ...test, id: test.id.replace(/^JUnit > (.*) > \1$/, 'ctest > $1') })),
    faults: [],
  };
}

function lend(machine: Machine): Loan[] {
  return [
    passVariables(machine, CHOICES),
    { variables: { CMAKE_BUILD_PARALLEL_LEVEL: String(availableParallelism()) } },
  ];
}

export const cmake: Ecosystem = {
  manifests: ['CMakeLists.txt'],
  findSuites,
  shims: ['ctest'],
  parsers: { ctest: parseCtest },
  lend,
};
