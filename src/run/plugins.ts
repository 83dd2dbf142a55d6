/** Admits the plugins that the operator names, and holds a resumed run to those that it started with. */
import { quote } from '../config/documents/suggest.ts';
import type { PluginReceipt } from '../core/events/extensions.ts';
import { byCodePoint, canonicalJson } from '../core/hash.ts';
import { packagePath } from '../core/package-path.ts';
import { OperatorError } from '../core/problem.ts';
import { readChain } from '../store/chain.ts';
import { runPlaces } from '../store/places.ts';
import type { Tool } from '../tools/tool.ts';

export interface Plugins {
  readonly tools: readonly Tool[];
  /** Sorted by name. */
  readonly receipts: readonly PluginReceipt[];
}

interface Where {
  /** Packages are looked for from here upwards, and beside Harnessie itself. */
  readonly root: string;
  /** The real path of the code that agents work on. Nothing is loaded from it. */
  readonly workspace?: string;
}

const CHANGES: Readonly<Record<string, string>> = {
  entry_point: 'it comes from another package or file',
  tools: 'it has other tools',
  contract_sha256: "its tools' descriptions, parameters or permissions differ",
};

/** Imports each named plugin, and no other. Throws an `OperatorError` when one is refused. */
export async function admitPlugins(names: readonly string[], { root, workspace }: Where): Promise<Plugins> {
  if (names.length === 0) return { tools: [], receipts: [] };
  const { loadPlugins } = await import('../tools/plugins/installed.ts');
  const untrusted = workspace === undefined ? [] : [workspace];
  // The workspace is searched only so that a plugin found there is refused by name.
  const admitted = await loadPlugins(sortNames(names), { from: [root, packagePath(), ...untrusted], untrusted });
  const tools = admitted.flatMap((plugin) => plugin.tools);
  requireDistinct(tools);
  return { tools, receipts: admitted.map(({ receipt }) => receipt) };
}

/** `a` with the tool `b__c`, and `a__b` with the tool `c`, would share one name and so one approval. */
export function requireDistinct(tools: readonly Tool[]): void {
  const sources = new Map<string, string | undefined>();
  for (const { name, provenance } of tools) {
    if (sources.has(name)) {
      throw new OperatorError('tool.ambiguous', `${sources.get(name)} and ${provenance} both have a tool ${name}.`);
    }
    sources.set(name, provenance);
  }
}

function sortNames(names: readonly string[]): string[] {
  return [...new Set(names)].sort(byCodePoint);
}

/** The names are compared before any code is imported. A record alone never admits a plugin. */
export async function readmitPlugins(
  names: readonly string[],
  where: Where,
  { id, receipts }: { readonly id: string; readonly receipts: readonly PluginReceipt[] },
): Promise<Plugins> {
  const recorded = receipts.map(({ name }) => name);
  if (canonicalJson(sortNames(names)) !== canonicalJson(sortNames(recorded))) {
    const had = recorded.length === 0 ? 'no plugins' : `the plugins ${recorded.map(quote).join(', ')}`;
    throw new OperatorError(
      'plugin.drift',
      `Run ${id} started with ${had}. A resume must name the same, and no more.`,
      {
        next: ['harnessie resume', id, ...recorded.map((name) => `--plugin ${name}`)].join(' '),
      },
    );
  }
  const plugins = await admitPlugins(names, where);
  const changes = plugins.receipts.flatMap((now) => {
    const then = receipts.find(({ name }) => name === now.name);
    return then && canonicalJson(then) === canonicalJson(now) ? [] : `${now.name}: ${describeChange(then, now)}`;
  });
  if (changes.length === 0) return plugins;
  const message = `A plugin has changed since run ${id} started. Install it as it was, or start a new run.`;
  throw new OperatorError('plugin.drift', [message, ...changes].join('\n'));
}

function describeChange(then: PluginReceipt | undefined, now: PluginReceipt): string {
  if (then?.version !== now.version) return `it was version ${then?.version}, and is ${now.version}`;
  const differs = (field: string): boolean => canonicalJson(Object(then)[field]) !== canonicalJson(Object(now)[field]);
  return Object.entries(CHANGES).find(([field]) => differs(field))?.[1] ?? 'its receipt differs';
}

/** Harnessie 1.1 kept receipts in the log alone. They are of Python packages, which nothing here can equal. */
export async function refusePythonPlugins(home: string, id: string): Promise<void> {
  const names = new Set<string>();
  await readChain(runPlaces(home, id), (event) => {
    if (event.kind === 'plugin_set_admitted') for (const { name } of event.plugins ?? []) names.add(quote(name));
  });
  if (names.size === 0) return;
  const message = `Run ${id} started with the Python plugins ${[...names].join(', ')}, which cannot be loaded here.`;
  throw new OperatorError('plugin.drift', `${message} Finish it with Harnessie 1.1, or start a new run.`);
}
