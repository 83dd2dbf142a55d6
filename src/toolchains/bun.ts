/** Reads the report of Bun's own runner, which nests one suite for each `describe` in one for each file. */
import { parseXml, type XmlElement } from '@rgrove/parse-xml';
import type { TestResult } from '../core/results/tests.ts';
import { childrenOf, readCase, withoutControls } from './junit.ts';
import type { Parsed } from './suite.ts';

export function parseBun(xml: string): Parsed {
  try {
    const { root } = parseXml(withoutControls(xml));
    return { tests: root ? listCases(root, []) : [], faults: [] };
  } catch {
    return { tests: [], faults: xml === '' ? [] : ["bun's report cannot be read"] };
  }
}

function listCases(suite: XmlElement, names: readonly string[]): TestResult[] {
  return childrenOf(suite).flatMap((child) => {
    const path = [...names, child.attributes.name ?? ''];
    if (child.name !== 'testcase') return listCases(child, path);
    return { ...readCase(child, suite), id: path.join(' > '), file: path[0] };
  });
}
