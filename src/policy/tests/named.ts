/** What a path alone says about whether a file serves the tests. */
import { rememberByPath } from './by-path.ts';
import { isTestFile } from './files.ts';

export const CODE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|rs|go|c|cc|cpp|cxx|h|hpp|java|kts?|scala|rb|php|cs|sh|bash|bats|t)$/i;
const FIXTURES =
  /^(?:fixtures?|goldens?|snapshots?|expected|test[-_]?(?:cases|vectors|files))\/|(?:^|\/)src\/(?:testFixtures|\w+Test|it)\/|\.(?:golden|ambr|feature)$|\.(?:approved|verified|expected)(?:\.\w+)?$/i;
const MORE_TESTS =
  /(?:Tests?|IT)\.(?:java|kt|scala|cs|php)$|_(?:spec|test)\.rb$|(?:^|\/)(?:test_\w+\.h|check_\w+\.c|run_?tests\.\w+)$/;
/** A folder or module that serves the tests in one project and is the product in another. */
export const DOUBTFUL =
  /^(.*?(?:^|\/))(test|testing|test[-_]?(?:utils?|helpers?|support|lib|kit|cases|data)|fixtures?|goldens?|snapshots|mocks?|cases|expected)(?:\/|\.\w+$)/i;

export const isNamed = rememberByPath((path) => isTestFile(path) || FIXTURES.test(path) || MORE_TESTS.test(path));
