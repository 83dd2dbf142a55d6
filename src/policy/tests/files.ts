const TEST_FOLDER =
  /(?:^|\/)(?:tests?|__(?:tests?|snapshots|fixtures|mocks)__|testdata|testsuite|e2e|cypress|(?:unit|integration|e2e|functional|acceptance)[-_]?tests?|tests?[-_](?:d|data|fixtures|helpers|support|unit|integration|e2e))\//i;
/** These folders hold specifications and translations as often as tests, so only code in them counts. */
const AMBIGUOUS_FOLDER = /(?:^|\/)specs?\/|^t\//i;
const CODE = /\.(?:[cm]?[jt]sx?|py|rs|go|c|cc|cpp|sh|t)$/i;
/** Node's runner takes `test-*.js` for a test, but in a source folder it is more often code about tests. */
const PREFIXED_SCRIPT = /(?:^|\/)test-[^/]*\.[cm]?[jt]sx?$/i;
const SOURCE_FOLDER = /(?:^|\/)(?:src|lib)\//;
const TEST_NAMES = [
  /(?:^tests?|[._-]test|[._]spec|\.(?:tests|test-d|e2e|e2e-spec|cy))\.[cm]?[jt]sx?$/i,
  /^test_.*\.(?:[cm]?[jt]sx?|py)$|^test[-_].*\.(?:c|cc|cpp|sh|bash)$/i,
  /(?:^|_)tests?\.(?:py|rs|c|cc|cpp)$/i,
  /(?:^|[._-])tests?\.(?:sh|bash)$/i,
  /_test\.go$/,
  /\.(?:snap|snapshot|bats)$/i,
];

/** A test, or a fixture, helper or snapshot kept with the tests. Judged by the path alone. */
export function isTestFile(path: string): boolean {
  return TEST_FOLDER.test(path) || hasTestName(path) || (AMBIGUOUS_FOLDER.test(path) && CODE.test(path));
}

export function hasTestName(path: string): boolean {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (PREFIXED_SCRIPT.test(path) && !SOURCE_FOLDER.test(path)) return true;
  return TEST_NAMES.some((pattern) => pattern.test(name));
}
