import type { Server } from 'node:net';
import type { Readable, Writable } from 'node:stream';
import type { Lender } from '../core/loan.ts';

/** A folder from elsewhere that appears inside the workspace: installed dependencies, or the needed parts of a `.git`. */
export interface SharedPath {
  /** Relative to the workspace. */
  readonly path: string;
  /** Absolute. It is the same place as `path` when the workspace is not a fork. */
  readonly source: string;
  readonly writable: boolean;
}

/** Something from elsewhere that appears read-only inside a git folder. */
export interface GitPart {
  readonly name: string;
  readonly source: string;
}

/** A git folder that belongs to one fork, which its commands may write. */
export interface OwnGitFolder {
  /** Of a `.git` placeholder, relative to the workspace. */
  readonly path: string;
  readonly source: string;
  readonly parts: readonly GitPart[];
}

/** A port on a command's private loopback, at which the harness answers. */
export interface Outlet {
  /** With 0, the system picks one. */
  readonly port: number;
  serve(listener: Server): void;
}

/** What one command may see and change. */
export interface Profile {
  /** The folder that the command can write, and starts in. */
  readonly workspace: string;
  /** Where a fork should appear, so that editable installs and absolute links lead to the fork's code. */
  readonly mountAt: string;
  /** Existing workspace paths that cannot be changed, moved or replaced. The empty path is the whole workspace. */
  readonly readOnly: readonly string[];
  /** Existing workspace paths that cannot be read, changed or moved. */
  readonly hidden: readonly string[];
  readonly shared: readonly SharedPath[];
  readonly gitFolders?: readonly OwnGitFolder[];
  /** Absolute paths outside the workspace that the operator made readable. */
  readonly extraReadOnly: readonly string[];
  /** Names the installations, caches and variables of this machine that its tools need. */
  readonly lend?: Lender;
  /** A writable folder outside the workspace. Where the sandbox works in place, `target` must be `source`. */
  readonly scratch?: { readonly source: string; readonly target: string };
  /** Another such folder, in which compilers keep their work from one command to the next. */
  readonly buildCache?: { readonly source: string; readonly target: string };
  /** Another, which is the command's home. By default it gets a fresh one, at a place that the backend picks. */
  readonly home?: { readonly source: string; readonly target: string };
  /** Holds the run's forks, and no command sees it. Mirrors of dependency folders last there between commands. */
  readonly forks?: string;
  /** Absolute folders that stay out of sight even below a system or toolchain folder: the harness's own state. */
  readonly private: readonly string[];
  readonly network: boolean;
  /** Entries of an allowlist. With them the network is off, and a proxy leads to these hosts alone. */
  readonly hosts?: readonly string[];
  /** With it the network is off, whatever `network` and `hosts` say, and this is the only way out. */
  readonly outlet?: Outlet;
}

export interface HostRefusal {
  /** With its port. */
  readonly host: string;
  readonly reason: 'not_listed' | 'private_address';
}

/** The standard input and output of a running command. */
export interface Pipes {
  readonly input: Writable;
  /** It must be read to its end. */
  readonly output: Readable;
  /** Replaces the command's time limit. */
  stopAfter(milliseconds: number): void;
}

export interface Command {
  /** A line for a real shell, or a program and its arguments. */
  readonly run: { readonly shell: string } | { readonly argv: readonly string[] };
  readonly timeoutSeconds: number;
  /** Ends the command as its time limit does, so that its output is kept. */
  readonly until?: AbortSignal;
  /** Its standard input, which is otherwise empty. */
  readonly input?: string;
  readonly maxOutputBytes: number;
  /** With this, standard output is also kept by itself. The order in which the two streams mix is then only close. */
  readonly maxStdoutBytes?: number;
  /** Added to the sandbox's own variables. Any local user can list them, so they hold no secret. */
  readonly env?: Readonly<Record<string, string>>;
  /** The operator's own. They reach the command through its input, so no process list shows them. */
  readonly variables?: Readonly<Record<string, string>>;
  /** Told of each request that the profile's hosts do not allow. */
  readonly onRefused?: (refusal: HostRefusal) => void;
  /** Called once the command is confined. Its result's `output` then holds standard error alone. */
  readonly talk?: (pipes: Pipes) => void;
}

export interface Finished {
  readonly kind: 'finished';
  /** 127 when the program was not found, and 128 plus the number of a signal that ended it. */
  readonly exitCode: number;
  /** Standard output and error as they were written. Past the limit: head, a notice of the bytes dropped, tail. */
  readonly output: string;
  /** Standard output alone, if the command asked for it. It is clipped in the same way. */
  readonly stdout?: string;
  readonly timedOut: boolean;
}

/** The confinement could not be set up, so the command never started. */
export interface NotStarted {
  readonly kind: 'not_started';
  readonly detail: string;
}

export interface Sandbox {
  readonly name: string;
  /** It cannot mount, so a command sees every folder at its real path. */
  readonly inPlace?: boolean;
  /** A shared folder that is not writable still takes writes, and discards them. */
  readonly overlays?: boolean;
  /** Settles only once no process of the command is left. When `signal` aborts it kills them all, then throws. */
  run(profile: Profile, command: Command, signal: AbortSignal): Promise<Finished | NotStarted>;
}

export interface Rejection {
  readonly backend: string;
  readonly problem: string;
  readonly remedy: string;
}

export type Admission =
  | {
      readonly kind: 'admitted';
      readonly sandbox: Sandbox;
      readonly notes: readonly string[];
      readonly enforcesHosts?: boolean;
      readonly lacksProc?: boolean;
    }
  | { readonly kind: 'unavailable'; readonly rejections: readonly Rejection[] };
