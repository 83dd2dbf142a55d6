/** `doctor` lists an endpoint's models. That sends no prompt and spends nothing, so it need not go through `ask`. */
export { probeEndpoint } from '../providers/probe.ts';
