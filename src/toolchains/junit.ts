import { parseXml, XmlElement } from '@rgrove/parse-xml';
import type { TestResult } from '../core/results/tests.ts';

/** A file that is not a JUnit report holds no tests. */
export function parseJunit(xml: string): TestResult[] {
  try {
    const { root } = parseXml(withoutControls(xml));
    return root && /^testsuites?$/.test(root.name) ? listCases(root) : [];
  } catch {
    return [];
  }
}

/** Runners copy a test's output into the report with characters that XML forbids. */
export function withoutControls(xml: string): string {
  return xml.replace(/[^\P{Cc}\t\n\r]|&#(x1b|27);/giu, '');
}

function listCases(suite: XmlElement): TestResult[] {
  return childrenOf(suite).flatMap((child) => (child.name === 'testcase' ? readCase(child, suite) : listCases(child)));
}

export function childrenOf({ children }: XmlElement): XmlElement[] {
  return children.filter((child) => child instanceof XmlElement);
}

export function readCase(test: XmlElement, suite: XmlElement): TestResult {
  const { classname, name } = test.attributes;
  const id = ['JUnit', classname || suite.attributes.name, name].filter(Boolean).join(' > ');
  const find = (...names: string[]): XmlElement | undefined =>
    childrenOf(test).find((each) => names.includes(each.name));
  const failure = find('failure', 'error');
  if (failure) {
    const message = [failure.attributes.message, failure.text.trim() || find('system-out')?.text.trim()]
      .filter(Boolean)
      .join('\n');
    return { id, status: 'failed', message };
  }
  const skipped = find('skipped');
  if (!skipped) return { id, status: /^(notrun|disabled)$/.test(test.attributes.status ?? '') ? 'skipped' : 'passed' };
  return { id, status: /xfail|todo/.test(skipped.attributes.type ?? '') ? 'expected_failure' : 'skipped' };
}
