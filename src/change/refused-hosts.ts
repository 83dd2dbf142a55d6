/** What a command was refused by its allowlist, for the log and for the agent. */
import { actorOf } from '../policy/authority/grant.ts';
import type { HostRefusal } from '../sandbox/sandbox.ts';
import type { Operation } from './operation.ts';

/** A command can ask for any number of hosts. */
const MAX_REFUSED_HOSTS = 10;

interface RefusedHosts {
  /** Logs at once, so that a command which is then killed still leaves its trace. */
  note(refusal: HostRefusal): void;
  /** Waits for the log, and gives a line to add to the command's output, or nothing. */
  finish(): Promise<string>;
}

export function gatherRefusedHosts({
  services,
  grant,
  name,
}: Pick<Operation, 'services' | 'grant' | 'name'>): RefusedHosts {
  const shown = new Map<string, string>();
  const logging: Promise<void>[] = [];
  return {
    note(refusal: HostRefusal): void {
      if (shown.has(refusal.host) || shown.size > MAX_REFUSED_HOSTS) return;
      const { host, reason } =
        shown.size < MAX_REFUSED_HOSTS ? refusal : { host: 'further hosts', reason: 'too_many' as const };
      shown.set(host, reason === 'private_address' ? `${host} (its address is not public)` : host);
      const logged = services.record.emit({
        kind: 'network_refused',
        ...actorOf(grant),
        operation: name,
        host,
        reason,
      });
      // A failure is thrown by `finish`.
      logged.catch(() => {});
      logging.push(logged);
    },
    async finish(): Promise<string> {
      await Promise.all(logging);
      if (shown.size === 0) return '';
      return `\n[The network allowlist refused: ${[...shown.values()].join(', ')}. Only the operator can add a host.]`;
    },
  };
}
