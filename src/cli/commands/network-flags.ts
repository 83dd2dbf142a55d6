import { InvalidArgumentError, Option } from 'commander';
import { MAX_HOSTS, parseHostRule } from '../../policy/authority/hosts.ts';

/** `--allow-host`, for a command that also has `--allow-network`. */
export function allowHostOption(who: string): Option {
  return new Option('--allow-host <host>', `let ${who} reach only this host, *.domain or host:port; repeatable`)
    .argParser(collectHost)
    .conflicts('allowNetwork');
}

function collectHost(entry: string, earlier: readonly string[] = []): string[] {
  const rule = parseHostRule(entry);
  if (rule.kind === 'invalid') throw new InvalidArgumentError(rule.problem);
  if (earlier.length >= MAX_HOSTS) throw new InvalidArgumentError(`Give at most ${MAX_HOSTS} hosts.`);
  return [...earlier, entry.trim()];
}
