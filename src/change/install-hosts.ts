/** Reads from a failed install what it could not reach, for the command that its halt prints. */
import type { Advice } from '../core/advice.ts';
import type { Network } from '../core/workflow.ts';
import { compileHosts, isListed, parseHostRule } from '../policy/authority/hosts.ts';
import { findUnreached } from '../policy/tests/symptoms.ts';

const REFUSED = /^\[The network allowlist refused: (.*)\. Only the operator can add a host\.\]$/gm;
const REQUESTED = /\brequest to https?:\/\/(?:[^\s/]*@)?([^\s/@]+)\S* failed/g;

/** Those that `network` does not allow yet. */
export function listWantedHosts(output: string, network: Network): string[] {
  if (network === true) return [];
  const refused = [...output.matchAll(REFUSED)].flatMap(([, list = '']) => list.split(', '));
  const requested = [...output.matchAll(REQUESTED)].map(([, host = '']) => host);
  const named = refused.length > 0 ? refused : [...requested, findUnreached(output)?.host ?? []].flat();
  const rules = compileHosts(network || []);
  const isWanted = (entry: string): boolean => {
    const rule = parseHostRule(entry);
    return rule.kind === 'rule' && !rule.wildcard && !rule.ports.some((port) => isListed(rules, { ...rule, port }));
  };
  return [...new Set(named.map((host) => host.replace(/:(?:80|443)$/, '')))].filter(isWanted);
}

export function adviseInstall(hosts: readonly string[], network: Network): Advice {
  if (hosts.length > 0) return { kind: 'allow_install', flags: hosts.flatMap((host) => ['--allow-host', host]) };
  return { kind: 'allow_install', flags: network === false ? ['--allow-network'] : [] };
}
