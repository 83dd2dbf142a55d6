import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { opencode } from './opencode.ts';
import { pi } from './pi.ts';
import type { Preset } from './preset.ts';

export const PRESETS: Readonly<Record<string, Preset>> = { claude, codex, opencode, pi };
