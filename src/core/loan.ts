/** What an ecosystem asks the sandbox to lend of this machine. `src/toolchains` writes it and `src/sandbox` reads it. */

export interface Machine {
  /** The operator's own variables and home folder. */
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;
  /** The operator's folder that the command's workspace stands for. */
  readonly project: string;
  /** The command can reach no registry. */
  readonly offline: boolean;
  /** A folder, as the command sees it, that outlasts the command. */
  readonly buildCache?: string;
}

/** Paths are absolute. One that is missing, or that would show the whole home folder, is left out. */
export interface Loan {
  readonly readable?: readonly string[];
  /** Downloaded packages. Their tools write locks and indexes there even when they fetch nothing. */
  readonly caches?: readonly string[];
  /** Files with logins that lie in a readable folder. */
  readonly credentials?: readonly string[];
  /** Put into the command's empty home folder, by their paths there: texts, and links to what is lent. */
  readonly homeFiles?: Readonly<Record<string, string>>;
  readonly homeLinks?: Readonly<Record<string, string>>;
  /** Any local user can list them, so they hold no secret. An empty one is not set. A leading `~/` is the command's home. */
  readonly variables?: Readonly<Record<string, string | undefined>>;
}

export type Lender = (machine: Machine) => readonly Loan[];
