/** Made-up sensitive values, and a way to look for them. */
import fs from 'node:fs';
import { join } from 'node:path';
import type { TestProject } from './project.ts';

export const EMAIL = 'robin@client.example';
export const SECRET = `ghp_${'k7Qm2Xv9Lp'.repeat(4)}`;

export const boundaryOn = (fields: object = {}) => ({
  'config/boundary.yaml': { schema_version: 1, enabled: true, ...fields },
});

/** The name and content of everything under a folder. */
export function allText(project: TestProject, folder: string): string {
  return fs
    .readdirSync(project.path(folder), { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .map((name) => `${name}\n${fs.statSync(project.path(name)).isFile() ? project.read(name) : ''}`)
    .join('\n');
}
