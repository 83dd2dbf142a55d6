/** What an ecosystem asks the sandbox to lend of this machine. `src/toolchains` writes it and `src/sandbox` reads it. */

export interface Machine {
  /** The operator's own variables and home folder. */
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;
  /** The operator's folder that the command's workspace stands for. */
  readonly project: string;
  /** The command can reach no registry. */
  readonly offline: boolean;
}

/** Paths are absolute. One that is missing, or that would show the whole home folder, is left out. */
export interface Loan {
  readonly readable?: readonly string[];
  /** Downloaded packages. Their tools write locks and indexes there even when they fetch nothing. */
  readonly caches?: readonly string[];
  /** Folders that a tool must write in, but whose real content includes credentials. */
  readonly scratch?: readonly string[];
  /** Any local user can list them, so they hold no secret. One without a value is not set. */
  readonly variables?: Readonly<Record<string, string | undefined>>;
}

export type Lender = (machine: Machine) => readonly Loan[];
