/** Writes an inward manifest over the previous one, so that the operator's comments and other keys stay. */
import { isMap, isSeq, parseDocument, type YAMLMap, YAMLSeq } from 'yaml';
import { LEDGER_FILE } from '../ledger/ledger.ts';
import { type DivergencePolicy, LANE_ORDER, type Pin } from './manifest.ts';

const NEW_MANIFEST = `# The prompts, configuration and lanes that a run expects. After a change, run: harnessie pin
kind: harnessie-inward-manifest
version: 1
# When they differ, \`refuse\` halts the run, and \`record\` logs the difference and goes on.
on_divergence: refuse
`;

export interface InwardContent {
  readonly policy: DivergencePolicy;
  readonly pins: readonly Pin[];
  readonly laneOrder?: string;
}

export function renderInward({ policy, pins, laneOrder }: InwardContent, previous = NEW_MANIFEST): string {
  const parsed = parseDocument(previous.replaceAll('\r\n', '\n').replace(LANE_ORDER, ''));
  // A repeated key is only a warning to the reader, but such a document cannot be written back.
  const document = parsed.errors.length > 0 ? parseDocument(NEW_MANIFEST) : parsed;
  const written = document.get('files');
  const list = isSeq(written) ? written : new YAMLSeq();
  const entries = new Map(list.items.filter((item) => isMap(item)).map((item) => [item.get('path'), item]));
  list.items = pins.map(({ path, sha256 }) => {
    const entry: YAMLMap = entries.get(path) ?? document.createNode({ path });
    if (path === LEDGER_FILE) entry.set('scope', 'policy');
    entry.set('sha256', sha256);
    return entry;
  });
  document.set('on_divergence', policy);
  document.set('files', list);
  const text = document.toString({ lineWidth: 0 }) + (laneOrder ? `# agent lane order: ${laneOrder}\n` : '');
  return previous.includes('\r\n') ? text.replaceAll('\n', '\r\n') : text;
}
