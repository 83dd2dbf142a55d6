/** Files that a test runner reads without being told to. Letter case is ignored, as some file systems ignore it. */
import { posix } from 'node:path';
import { rememberByPath } from './by-path.ts';

const JS_CONFIGS = [
  /^(?:jest|vitest|vite|ava|playwright|cypress|nyc|c8|web-test-runner)(?:[.-][\w-]+)?\.config(?:\.[\w-]+)?\.(?:[cm]?[jt]s|json)$/i,
  /^(?:vitest\.(?:workspace|projects)|(?:karma|wdio)(?:\.[\w-]+)?\.conf(?:ig)?|jest-e2e|jasmine)\.(?:[cm]?[jt]s|json)$/i,
  /^\.(?:mocharc|nycrc|c8rc|taprc)(?:\.\w+)?$|^mocha\.opts$/i,
];
const OTHER_CONFIGS = [
  /^(?:(?:jest|vitest|mocha|tests?)[.-]setup|setup[.-]?(?:tests?|jest|vitest))(?:\.[\w-]+)?\.[cm]?[jt]sx?$/i,
  /^(?:\.npmrc|\.yarnrc.*|\.pnpmfile\.[cm]js|bunfig\.toml|node\.config\.json)$/i,
  /^(?:conftest\.py|\.?pytest\.(?:ini|toml)|tox\.toml|noxfile\.py|\.coveragerc|(?:site|user)customize\.pyc?)$|\.pth$/i,
  /^\.?nextest\.toml$/i,
];
/** Compilers, transforms, import maps, linters and task runners, which a check reads on its way to the tests. */
const TOOL_CONFIGS = [
  /^(?:\.(?:babelrc|swcrc|eslintrc|eslintignore|env\.test(?:ing)?|rspec)(?:\..+)?|(?:babel|swc|eslint)\.config\.\w+)$/i,
  /^(?:import[-_]?map\.json|(?:deno|biome)\.jsonc?|\.pnp\..+|tox\.ini|\.flake8|\.?mypy\.ini|\.?ruff\.toml|pyrightconfig\.json)$/i,
  /^(?:rust-toolchain(?:\.toml)?|\.?clippy\.toml|\.golangci\.\w+|go\.work|CMake(?:User)?Presets\.json|CTestC\w+\.cmake)$/i,
  /^(?:(?:gradle|junit-platform)\.properties|(?:maven|jvm)\.config|testng\.xml|gradlew|mvnw|phpunit\.xml.*|\.?justfile|Taskfile\.ya?ml)$/i,
];
/** What a runner or its assertions import by a name that the project's own folders answer first. */
const RUNNER_IMPORT =
  /^(?:src\/)?(?:argparse|difflib|inspect|traceback|pdb|runpy|fnmatch|pprint|dataclasses|tempfile|shlex|pygments|py)\.py$|(?:^|\/)(?:cassert|(?:assert|unity|cmocka|gtest)\.h)$|\/org\/(?:junit|testng|assertj|hamcrest|opentest4j)\/|\.(?:dist|egg)-info\/entry_points\.txt$/;
const CONFIG_PATH = /(?:^|\/)(?:\.cargo\/config[^/]*$|__mocks__\/|(?:site|user)customize\/)/i;
const RUNNER_MODULE =
  /(?:^|\/)(?:_?pytest|pluggy|iniconfig|unittest|doctest|nose2|coverage|tox|nox)(?:\/__(?:init|main)__)?\.(?:py[cd]?|(?:[\w-]+\.)?so)$/i;
const SETUP_SETTING =
  /\b(?:setupFiles|setupFilesAfterEnv|globalSetup|globalTeardown|testEnvironment|testRunner|testSequencer|testResultsProcessor|snapshotSerializers|resolver|preset|transform|reporters?|require|file)["']?\s{0,80}:\s{0,80}(\[[^\]]{0,4000}|[^\n]{0,400})/g;

export const isJsRunnerConfig = rememberByPath((path: string): boolean => {
  const name = posix.basename(path);
  return JS_CONFIGS.some((pattern) => pattern.test(name));
});

export const isRunnerConfig = rememberByPath((path: string): boolean => {
  const name = posix.basename(path);
  return isJsRunnerConfig(path) || CONFIG_PATH.test(path) || OTHER_CONFIGS.some((pattern) => pattern.test(name));
});

export const isToolConfig = rememberByPath((path: string): boolean => {
  const name = posix.basename(path);
  return TOOL_CONFIGS.some((pattern) => pattern.test(name));
});

/** Whether a new file would be picked up in place of the runner, or of the Go module that it tests. */
export function shadowsRunner(path: string, exists: (path: string) => boolean): boolean {
  if (posix.basename(path).toLowerCase() === 'go.work' || RUNNER_IMPORT.test(path)) return true;
  const found = RUNNER_MODULE.exec(path);
  // Inside a package the module's name is `package.pytest`, which shadows nothing.
  return found !== null && (found.index === 0 || !exists(`${path.slice(0, found.index)}/__init__.py`));
}

/** What a configuration names as setup code. The text is never run, so a computed path is missed. */
export function listSetupFiles(text: string): string[] {
  const imported = [...text.matchAll(/(?:require\(|from |import )['"](\.\.?\/(?!src\/|lib\/|package\.json)[^'"]+)/g)];
  return [...text.matchAll(SETUP_SETTING), ...imported].flatMap(([, value = '']) =>
    value.replaceAll('<rootDir>', '.').split(/[\s'"`,[\]{}()]+/),
  );
}
