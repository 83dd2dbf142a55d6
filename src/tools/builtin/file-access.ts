import { constants } from 'node:fs';
import { type FileHandle, lstat, open } from 'node:fs/promises';
import { getSystemErrorMap } from 'node:util';
import { type Refusal, refuse } from '../../core/refusal.ts';
import { type Inside, resolveInside } from '../../workspace/jail.ts';
import type { ToolContext, ToolOutput } from '../tool.ts';

export type ToolResult = ToolOutput | Refusal;

const SNIFFED_BYTES = 8192;

/** The way in for every file tool: the jail, then the agent's right to read, then `use`. */
export async function withPath(
  context: ToolContext,
  path: string,
  use: (target: Inside) => Promise<ToolResult>,
): Promise<ToolResult> {
  const target = resolveInside(await context.workspace(), path);
  if (target.kind === 'escape') {
    const detail = 'The path, or a link in it, does not resolve inside the workspace. Give a workspace-relative path.';
    return refuse('workspace_jail_escape', detail);
  }
  if (isInGitFolder(target.path)) {
    return refuse('protected_path', `${JSON.stringify(target.path)} is git's own, so file tools leave it alone.`);
  }
  try {
    return context.refuseRead(target.path) ?? (await use(target));
  } catch (error) {
    // Node's message names the host path. A failure at any other path is the harness's own and is not the model's to see.
    const { errno, path: failedAt } = error as NodeJS.ErrnoException;
    if (errno === undefined || failedAt !== target.host) throw error;
    return refusePath(target, `cannot be used: ${getSystemErrorMap().get(errno)?.[1] ?? 'system error'}.`);
  }
}

export function refusePath({ path }: Inside, problem: string): Refusal {
  return refuse('tool_exception', `${JSON.stringify(path || '.')} ${problem}`);
}

/** A git folder may hold credentials, keys and the content of unreadable files. */
export function isInGitFolder(path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path);
}

/** Opens a regular text file. The type is checked first, because opening a pipe or a device can block. */
export async function withTextFile(
  target: Inside,
  maxBytes: number,
  use: (file: FileHandle) => Promise<ToolResult>,
): Promise<ToolResult> {
  const stats = await lstat(target.host);
  if (stats.isDirectory()) return refusePath(target, 'is a folder. Use list_files.');
  if (!stats.isFile()) return refusePath(target, 'is not a regular file.');
  if (stats.size > maxBytes)
    return refusePath(target, `has ${stats.size} bytes, and this tool takes at most ${maxBytes}.`);
  const file = await open(target.host, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const start = await readBytes(file, 0, SNIFFED_BYTES);
    return start.includes(0) ? refusePath(target, 'is binary or UTF-16, not UTF-8 text.') : await use(file);
  } finally {
    await file.close();
  }
}

export async function readBytes(file: FileHandle, start: number, end: number): Promise<Buffer> {
  const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
  return buffer.subarray(0, bytesRead);
}
