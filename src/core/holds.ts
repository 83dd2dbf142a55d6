/** What the gate and the reports both need to know of held work. */
import type { HoldReason, RemovedCode } from './events/evidence.ts';

export function isAboutTests(reason: HoldReason): boolean {
  return reason === 'changed_tests' || reason === 'unrun_tests';
}

/** On one line. */
export function quoteRemoval({ path, line, code, was }: RemovedCode): string {
  const isWhole = was === code || was === `${code};`;
  const quote = isWhole ? `\`${was}\`` : `\`${code}\` in \`${was}\``;
  return `${path}:${line}: ${quote.replace(/\s+/g, ' ')}`;
}
