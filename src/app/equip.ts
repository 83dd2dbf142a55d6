/** Adds to a run the tools that are not built in. A refusal comes before anything is recorded or spent. */
import type { PluginReceipt } from '../core/events.ts';
import type { Recorder } from '../store/recorder.ts';
import { admitPlugins, readmitPlugins, refusePythonPlugins } from './plugins.ts';
import type { Supervision } from './run-options.ts';
import type { Launch, Setup } from './setup.ts';

interface Equipping {
  readonly id: string;
  readonly setup: Setup;
  /** Present on a resume. */
  readonly record?: Recorder;
  readonly earlier?: Launch;
}

export interface Equipped {
  readonly setup: Setup;
  readonly plugins: readonly PluginReceipt[];
}

export async function equip(
  { plugins: names = [] }: Supervision,
  { id, setup, record, earlier }: Equipping,
): Promise<Equipped> {
  const { home, project, workspaceRoot: workspace, checkout, tools = [], cautions = [] } = setup;
  const where = { root: checkout ? workspace : project.root, workspace };
  if (record && !earlier) await refusePythonPlugins(home, id);
  const { tools: more, receipts } = await (record
    ? readmitPlugins(names, where, { id, receipts: earlier?.plugins ?? [] })
    : admitPlugins(names, where));
  const trusted = receipts.map(
    ({ name, version, entry_point }) => `The plugin ${name} ${version} (${entry_point}) runs outside the sandbox.`,
  );
  return { setup: { ...setup, tools: [...tools, ...more], cautions: [...cautions, ...trusted] }, plugins: receipts };
}
