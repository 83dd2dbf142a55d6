import { expect, test } from 'vitest';
import { disarm } from './public-text.ts';

test.each([
  ['Thanks, @kim/ and @lee.', 'Thanks, ＠kim/ and ＠lee.'],
  ['Upgrade @types/node, and mail a@b.example', 'Upgrade @types/node, and mail a@b.example'],
  ['Fixes #12 [skip ci]', 'Fixes issue #12 (skip ci)'],
])('%s is published as %s', (text, published) => expect(disarm(text)).toBe(published));
