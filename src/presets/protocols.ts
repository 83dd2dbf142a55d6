import type { OutsideAgent } from '../core/outside-agent.ts';
import { LIVE_PROVIDERS, type LiveProvider } from '../core/providers.ts';
import { PRESETS } from './presets.ts';

/** Best first. Only its requests show what a command speaks. */
export function protocolsOf(agent: OutsideAgent): readonly LiveProvider[] {
  return agent.kind === 'command' ? LIVE_PROVIDERS : (PRESETS[agent.name]?.speaks ?? []);
}
