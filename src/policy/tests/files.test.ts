import { expect, test } from 'vitest';
import { isTestFile } from './files.ts';

test.each(
  `test.js test/a.js Tests/data/a.json src/a.test.ts src/a.spec.tsx src/__tests__/a.js src/__snapshots__/a.snap
   spec/a.js test_a.py pkg/a_test.py app/tests.py tests/common/mod.rs src/tests.rs a_test.go pkg/testdata/in.txt
   test-a.js run-tests.sh test_list.c t/basic.t cli.bats`.split(/\s+/),
)('%s is a test file', (path) => expect(isTestFile(path)).toBe(true));

test.each(
  `src/latest.js contest.py numpy/testing/utils.py src/testing.ts attest.go latest/a.js spec/openapi.yaml
   src/spec.ts src/testimonial.js src/test-protection.ts src/test-runner/index.js docs/test-plan.md`.split(/\s+/),
)('%s is not', (path) => expect(isTestFile(path)).toBe(false));
