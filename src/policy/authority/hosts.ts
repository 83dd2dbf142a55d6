/** A network allowlist: how an entry is read, and which hosts and addresses a list lets a command reach. */
import { BlockList, isIP } from 'node:net';
import { domainToASCII } from 'node:url';

export const MAX_HOSTS = 1000;
const DEFAULT_PORTS = [80, 443];
const NAME = /^(?=.{1,253}$)[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*$/;

/** `host` is in the form that `normaliseHost` gives. */
export interface HostAndPort {
  readonly host: string;
  readonly port: number;
}

export interface HostRule {
  readonly kind: 'rule';
  readonly host: string;
  /** It matches the names below `host`, and not `host` itself. */
  readonly wildcard: boolean;
  readonly ports: readonly number[];
}

/** Lowercase ASCII with no final dot. An address has its one usual spelling, IPv6 in brackets. */
export function normaliseHost(text: string): string | undefined {
  if (/^\[[\da-f:.]+\]$/i.test(text)) return domainToASCII(text) || undefined;
  // The conversion stops at a delimiter and drops white space, where it should fail.
  if (/[\s\p{Cc}/\\?#@:%]/u.test(text)) return undefined;
  const host = domainToASCII(text).replace(/\.$/, '');
  return NAME.test(host) ? host : undefined;
}

export function parseHostRule(entry: string): HostRule | { readonly kind: 'invalid'; readonly problem: string } {
  const invalid = (problem: string): ReturnType<typeof parseHostRule> => ({ kind: 'invalid', problem });
  const text = entry.trim();
  if (text.includes('/')) return invalid('Give only the host, with no scheme, path or address range.');
  if (isIP(text) === 6) return invalid('Put an IPv6 address in brackets, as in [::1]:8080.');
  const [, star, written = '', port] = /^(\*\.)?(.*?)(?::(\d+))?$/s.exec(text) ?? [];
  if (written.includes('*')) return invalid('A wildcard stands for the first part of a name, as in *.example.com.');
  const host = normaliseHost(written);
  if (host === undefined) return invalid('Expected one host, such as example.com, *.example.com or example.com:8443.');
  // 010.0.0.1 is 8.0.0.1, which few would guess.
  if (isIP(host) === 4 && host !== written) return invalid('Write an IPv4 address as four plain decimal numbers.');
  if (star && (addressOf(host) || !host.includes('.'))) {
    return invalid('A wildcard needs a domain of at least two parts, as in *.example.com.');
  }
  if (port !== undefined && !(Number(port) >= 1 && Number(port) <= 65_535)) return invalid('A port is 1 to 65535.');
  return { kind: 'rule', host, wildcard: star !== undefined, ports: port ? [Number(port)] : DEFAULT_PORTS };
}

/** An entry that cannot be read allows nothing. */
export function compileHosts(entries: readonly string[]): HostRule[] {
  return entries.map(parseHostRule).filter((rule) => rule.kind === 'rule');
}

export function isListed(rules: readonly HostRule[], { host, port }: HostAndPort): boolean {
  return rules.some(
    (rule) => rule.ports.includes(port) && (rule.wildcard ? host.endsWith(`.${rule.host}`) : host === rule.host),
  );
}

/** The address that a host spells out, without brackets. A name has none. */
export function addressOf(host: string): string | undefined {
  const bare = host.replace(/^\[(.*)\]$/, '$1');
  return isIP(bare) ? bare : undefined;
}

/** Whoever controls a name chooses its addresses, so one that is not public must itself be listed, for that port. */
export function mayConnect(rules: readonly HostRule[], address: string, port: number): boolean {
  const host = normaliseHost(isIP(address) === 6 ? `[${address}]` : address);
  if (host === undefined || !isIP(address)) return false;
  if (isPublic(address) || isListed(rules, { host, port })) return true;
  return isLoopback(host) && isListed(rules, { host: 'localhost', port });
}

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '[::1]' || (isIP(host) === 4 && host.startsWith('127.'));
}

/** Loopback, private, shared, link-local, documentation, benchmark, multicast and reserved ranges. */
const SPECIAL_V4 = [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12', '192.0.0.0/24'],
  ...['192.0.2.0/24', '192.88.99.0/24', '192.168.0.0/16', '198.18.0.0/15', '198.51.100.0/24', '203.0.113.0/24'],
  '224.0.0.0/3',
];
/** Within global unicast: Teredo and other protocol blocks, documentation, and 6to4. */
const SPECIAL_V6 = ['2001::/23', '2001:db8::/32', '2002::/16', '3fff::/20'];
/** An IPv6-only network reaches each IPv4 address under this prefix. */
const NAT64 = '64:ff9b::';

function isPublic(address: string): boolean {
  if (isIP(address) === 4) return !isInRanges(address, SPECIAL_V4, 'ipv4');
  const translated = SPECIAL_V4.map((range) => NAT64 + range.replace(/\d+$/, (bits) => String(Number(bits) + 96)));
  return (
    isInRanges(address, ['2000::/3', `${NAT64}/96`], 'ipv6') &&
    !isInRanges(address, [...SPECIAL_V6, ...translated], 'ipv6')
  );
}

function isInRanges(address: string, ranges: readonly string[], family: 'ipv4' | 'ipv6'): boolean {
  const list = new BlockList();
  for (const [start = '', bits] of ranges.map((range) => range.split('/'))) list.addSubnet(start, Number(bits), family);
  return list.check(address, family);
}
