/** Where the viewer acts, and as whom. */
export interface Site {
  readonly root: string;
  readonly env: NodeJS.ProcessEnv;
  /** Makes the harness's advice work from the folder that the viewer was started in. */
  pasteable(advice: string): string;
}
