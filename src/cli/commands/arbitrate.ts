import type { Command } from 'commander';

export function addArbitrate(_program: Command): void {}
