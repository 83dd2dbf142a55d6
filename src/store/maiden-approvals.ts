import fs from 'node:fs';
import { join } from 'node:path';
import { readChain } from './chain.ts';
import { runPlaces } from './places.ts';

/** Whether another run with a sound chain holds an approval. Only runs that staged the fingerprint are read. */
export async function isApprovedElsewhere(home: string, ownId: string, fingerprint: string): Promise<boolean> {
  for (const id of fs.readdirSync(join(home, 'runs')).reverse()) {
    if (id === ownId || !fs.existsSync(`${home}/runs/${id}/maiden/${fingerprint}`)) continue;
    const places = runPlaces(home, id);
    if (!fs.existsSync(places.log)) continue;
    let approved = false;
    const { faults } = await readChain(places, (event) => {
      approved ||= event.kind === 'maiden_approved' && event.fingerprint === fingerprint;
    });
    if (approved && faults.length === 0) return true;
  }
  return false;
}
