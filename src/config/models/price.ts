/** An endpoint's price: what its tier says, and the table's for the rest. */

import type { Price, Rates } from '../../core/model.ts';
import { protocolOf } from '../../core/providers.ts';
import type { WrittenEndpoint } from './schema.ts';

export function toPrice(written: WrittenEndpoint, listed: Price | undefined): Price {
  const { cost_per_mtok_in: ownInput, cost_per_mtok_out: ownOutput } = written;
  const { read, write } = protocolOf(written.provider)?.cacheRates ?? { read: 1, write: 1 };
  const input = ownInput ?? listed?.input ?? 0;
  const usual: Rates = {
    input,
    output: ownOutput ?? listed?.output ?? 0,
    cacheRead: written.cost_per_mtok_cache_read ?? (listed && ownInput === undefined ? listed.cacheRead : input * read),
    cacheWrite: written.cost_per_mtok_cache_write ?? input * (listed ? listed.cacheWrite / listed.input : write),
  };
  if (!listed?.long?.length) return usual;
  // A tier's own price is for a short prompt. A long one costs more by the same factors as in the table.
  const long = listed.long.map((dearer) => {
    const scale = (rate: keyof Rates): number => Number((usual[rate] * (dearer[rate] / listed[rate])).toPrecision(12));
    const [input, output] = [scale('input'), scale('output')];
    return { above: dearer.above, input, output, cacheRead: scale('cacheRead'), cacheWrite: scale('cacheWrite') };
  });
  return { ...usual, long };
}
