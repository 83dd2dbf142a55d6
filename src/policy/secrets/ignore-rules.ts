import ignore from 'ignore';

/**
 * Whether rules in gitignore's syntax match a path, in any letter case. The library tries every rule and remembers
 * every path, so it is not asked about an ASCII path that holds no rule's longest word.
 */
export function makeIgnoreTest(rules: readonly string[]): (path: string) => boolean {
  const matcher = ignore({ ignoreCase: true, allowRelativePaths: true }).add(rules);
  const words = rules.filter((rule) => !rule.startsWith('!')).map(findLongestWord);
  const mayMatch = new RegExp([...words.map((word) => word.replaceAll('.', '\\.')), '[^ -~]'].join('|'), 'i');
  return (path: string): boolean => mayMatch.test(path) && matcher.ignores(path);
}

/** Only what stands before a range or an escape is surely meant letter for letter. It may be empty. */
function findLongestWord(rule: string): string {
  const words = rule.replace(/[[\\].*/s, '').split(/[^\w.-]/);
  return words.reduce((longest, word) => (word.length > longest.length ? word : longest));
}
