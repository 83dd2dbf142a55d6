import type { Memory } from '../../memory/memory.ts';
import type { Tool } from '../tool.ts';
import { acceptTask } from './accept-task.ts';
import { declineTask } from './decline-task.ts';
import { editFile } from './edit-file.ts';
import { expireFactTool } from './expire-fact.ts';
import { listFiles } from './list-files.ts';
import { readFile } from './read-file.ts';
import { recallFactsTool } from './recall-facts.ts';
import { requestChange } from './request-change.ts';
import { runShell } from './run-shell.ts';
import { saveFactTool } from './save-fact.ts';
import { searchFiles } from './search-files.ts';
import { submitPackets } from './submit-packets.ts';
import { submitVerdict } from './submit-verdict.ts';
import { taskComplete } from './task-complete.ts';
import { writeFile } from './write-file.ts';

export const BUILTIN_TOOLS: readonly Tool[] = [
  acceptTask,
  declineTask,
  readFile,
  listFiles,
  searchFiles,
  writeFile,
  editFile,
  runShell,
  requestChange,
  submitPackets,
  submitVerdict,
  taskComplete,
];

/** Only a project's run has these. */
export function memoryTools(memory: Memory): Tool[] {
  return [recallFactsTool(memory), saveFactTool(memory), expireFactTool(memory)];
}
