/** `harnessie/testing`. Every export is a promise for ever. */
import type { Script, ScriptedModel, ScriptTurn } from './library/public-script.ts';

export type { Script, ScriptedModel, ScriptTurn };

/** A model that plays a script in place of every endpoint. Tools, the sandbox, checks and the log stay real. */
export function scriptedModel(script: Script | readonly ScriptTurn[]): ScriptedModel {
  return { scripted: structuredClone(isTurns(script) ? { script } : script) };
}

function isTurns(script: Script | readonly ScriptTurn[]): script is readonly ScriptTurn[] {
  return Array.isArray(script);
}
