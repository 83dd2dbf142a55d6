/** IP addresses. */
import { isIPv4, isIPv6 } from 'node:net';
import { afterKeyword, type PiiCandidate, readAfter, readBefore } from './context.ts';
import type { PiiSpan } from './kinds.ts';

const afterVersionWord = afterKeyword('(?:file|product|assembly)?versions?|ver|rev|release|oid', 0);
const afterDocumentWord = afterKeyword('sections?|sec|chapter|clause|step|table|figure|spec|ecma|rfc ?\\d+|§', 1);
const afterNetworkWord = afterKeyword(
  'ips?|ipv[46]|addr|address|host|hostname|server|nameserver|dns|gateway|client|peer|proxy|ping|ssh|from|https?',
  2,
);

/** Unspecified, loopback, link-local, multicast and reserved addresses, which include broadcast and netmasks. */
const NOBODY = /^(?:0+|127|169\.254|22[4-9]|2[3-5]\d)\./;

export function isPersonalIpv4(candidate: PiiCandidate): boolean {
  const { value } = candidate;
  if (!isIPv4(value.replace(/\b0+(?=\d)/g, '')) || NOBODY.test(value)) return false;
  const after = readAfter(candidate);
  if (value.endsWith('.0') && /^\/\d\d?\b/.test(after)) return false;
  if (afterVersionWord(candidate) || /^\.?(?:tar|tgz|zip|jar|whl|gem)\b/.test(after)) return false;
  const before = readBefore(candidate);
  if (/(?:\w[=~<>!]=|~> ?|\^|Chrome\/|Edg\/)$/.test(before)) return false;
  if (/\w-$/.test(before) && /^-(?:py|cp|pp)\d/.test(after)) return false;
  // Four small numbers are more often a version or a section of a standard than an address.
  if (!/^\d\d?\.\d\d?\.\d\d?\.\d\d?$/.test(value)) return true;
  if (afterDocumentWord(candidate) || /[a-z]-$|\$$/i.test(before)) return false;
  const isOutline = /^(?!10\.)[12]?\d\.\d\.[12]?\d\.\d\d?$/.test(value);
  return !isOutline || afterNetworkWord(candidate) || /(?:\/\/|\w@)$/.test(before) || /^:\d/.test(after);
}

/** Starts at the first colon and looks back for the group before it. */
const IPV6 =
  /:(?<=(?<![a-z\d])([\da-f]{1,4}):)(?:[\da-f]{0,4}:){1,7}(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{0,4})(?![a-z\d])/gi;
/** Global, unique-local and link-local addresses. */
const ASSIGNED = /^(?:[23][\da-f]{3}|f[cde][\da-f]{2}):/i;

export function findIpv6(text: string): PiiSpan[] {
  const spans: PiiSpan[] = [];
  for (const { 0: rest, 1: first = '', index } of text.matchAll(IPV6)) {
    const whole = first + rest;
    if (whole.length < 7 || !(whole.includes('::') || whole.length >= 15)) continue;
    const value = isIPv6(whole) ? whole : whole.replace(/:\d{0,4}$/, '');
    const start = index - first.length;
    const end = start + value.length;
    if (isIPv6(value) && isPersonalIpv6({ text, start, end, value })) spans.push({ start, end, kind: 'IP_ADDRESS' });
  }
  return spans;
}

function isPersonalIpv6(candidate: PiiCandidate): boolean {
  const { value } = candidate;
  // A prefix names a network, and pairs throughout are a hardware address or a fingerprint.
  if (value.endsWith('::') || /^(?:\w\w:){7}\w\w$/.test(value) || /^(?:0+:|ffff:)/i.test(value)) return false;
  const groups = value.split(/:+/).length;
  if (groups >= 5) return true;
  const isSlice = /^\d+::\d+$/.test(value) && /[\w)\]]\[-?$/.test(readBefore(candidate, 3));
  return ASSIGNED.test(value) && !isSlice;
}
