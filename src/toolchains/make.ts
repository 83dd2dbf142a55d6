import { isFile, readText, type Suite } from './suite.ts';

const ASSIGNMENTS = /^(\w+=\S*\s+)+/;

/** Adds a Makefile's tests to the suites of the languages, so that nothing runs twice. */
export function withMakeSuite(folder: string, suites: Suite[]): Suite[] {
  const file = ['GNUmakefile', 'Makefile', 'makefile'].find((name) => isFile(folder, name));
  if (file === undefined) return suites;
  const rules = readRules(readText(folder, file));
  const target = ['test', 'check'].find((name) => rules.has(name));
  if (target === undefined) return suites;
  const reached = new Set([target]);
  for (const name of reached) for (const needed of rules.get(name)?.needs ?? []) reached.add(needed);
  const steps = [...reached].flatMap((name) => rules.get(name)?.steps ?? []);
  const addsNothing = steps.every((step) => !ASSIGNMENTS.test(step) && suites.some((suite) => calls(step, suite)));
  if (suites.length > 0 && addsNothing) return suites;
  const make = { command: `make ${target}`, runner: 'make', configFiles: [file], call: /^make (test|check)$/ };
  return [...suites.filter((suite) => !steps.some((step) => calls(step, suite))), make];
}

function calls(step: string, { call }: Suite): boolean {
  const words = step.replace(ASSIGNMENTS, '').split(/\s+/);
  return call.test(words.filter((word) => !word.startsWith('-')).join(' '));
}

interface Rule {
  readonly needs: string[];
  readonly steps: string[];
}

function readRules(text: string): Map<string, Rule> {
  const variables = new Map<string, string>();
  const expand = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]/g, (whole, name: string) => variables.get(name) ?? whole);
  const split = (recipe: string): string[] =>
    expand(recipe)
      .split(/&&|;/)
      .map((step) => step.trim().replace(/^[@+]+\s*/, ''))
      .filter((step) => !/^(#.*|echo [^|>`$]*)?$/.test(step));
  const rules = new Map<string, Rule>();
  let current: Rule[] = [];
  for (const line of text.replace(/\\\r?\n/g, ' ').split(/\r?\n/)) {
    const [, variable, value = ''] = /^(\w+)\s*(?:\?|::?)?=\s*(.*)$/.exec(line) ?? [];
    const [, targets, needs = '', recipe = ''] = /^([^\s#:=][^#:=]*)::?([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (variable) variables.set(variable, expand(value.trim()));
    else if (line.startsWith('\t')) for (const rule of current) rule.steps.push(...split(line));
    else if (targets) {
      current = (targets.match(/\S+/g) ?? []).map((name) => {
        const rule = rules.get(name) ?? { needs: [], steps: [] };
        rule.needs.push(...(expand(needs).match(/\S+/g) ?? []));
        rule.steps.push(...split(recipe));
        rules.set(name, rule);
        return rule;
      });
    }
  }
  return rules;
}
