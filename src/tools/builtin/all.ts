import type { Memory } from '../../memory/memory.ts';
import type { Tool } from '../tool.ts';
import { editFile } from './edit-file.ts';
import { listFiles } from './list-files.ts';
import { expireFactTool, recallFactsTool, saveFactTool } from './memory-tools.ts';
import { askOperator, submitAnswer } from './operator-tools.ts';
import { readFile } from './read-file.ts';
import { requestPaths } from './request-paths.ts';
import { runShell } from './run-shell.ts';
import { searchFiles } from './search-files.ts';
import { submitExam } from './submit-exam.ts';
import { submitPackets } from './submit-packets.ts';
import { submitVerdict } from './submit-verdict.ts';
import { acceptTask, declineTask, requestChange, taskComplete } from './task-tools.ts';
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
  requestPaths,
  askOperator,
  submitAnswer,
  submitExam,
  submitPackets,
  submitVerdict,
  taskComplete,
];

/** Only a project's run has these. */
export function memoryTools(memory: Memory): Tool[] {
  return [recallFactsTool(memory), saveFactTool(memory), expireFactTool(memory)];
}
