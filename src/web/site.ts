import type { ModelChoice } from '../config/models/user-models.ts';

/** Where the viewer acts, and with what. All of it comes from its launch, and none from a request. */
export interface Site {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** For the goals that the page starts. A file's path is absolute. */
  readonly flags?: ModelChoice & { readonly maxParallel?: number };
  /** Makes the harness's advice work from the folder that the viewer was started in. */
  pasteable(advice: string): string;
}
