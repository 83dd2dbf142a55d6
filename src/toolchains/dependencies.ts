/** What manifests and lock files ask for, how to tell whether it is installed, and how to install it. */
import { quote } from 'shlex';

/** One thing that a file asks for. Scripts and metadata ask for nothing. */
export interface Need {
  /** The file's path in its project. */
  readonly file: string;
  /** Of a package. It is empty for a need that only an install can meet. */
  readonly name: string;
  readonly wanted: string;
  /** It comes from a lock file. */
  readonly locked?: boolean;
}

/** Files by their paths in a project's folder. What is missing reads as empty. */
export interface Files {
  read(path: string): string;
  list(folder: string): string[];
}

export interface DependencyProject {
  /** The files as they are judged. */
  readonly files: Files;
  /** The operator's folder, with what is installed there. */
  readonly installed: Files;
  /** The project's dependency folders that the operator has. */
  readonly folders: readonly string[];
  readonly needs: readonly Need[];
  /** Those of `needs` that are new. */
  readonly added: readonly Need[];
}

export interface PackageManager {
  /** Matches the names of its manifests and lock files. */
  readonly manifest: RegExp;
  /** Matches the names of its dependency folders. Without one, it keeps packages in a cache. */
  readonly folder?: RegExp;
  /** Whether a manifest below a project's folder is part of that project, and not a sample or a fixture. */
  belongs(file: string, files: Files): boolean;
  /** It may throw for a file that cannot be parsed. */
  read(file: string, text: string): Need[];
  /** A shell line that succeeds if what is installed meets the added needs, or the answer itself. */
  probe(project: DependencyProject): string | boolean;
  /** The installed paths of packages that are no longer asked for by anything. */
  listSurplus?(project: DependencyProject, removed: readonly string[]): string[];
  install(project: DependencyProject): Install;
}

export interface Install {
  readonly shell: string;
  /** It works on a copy of the operator's folders, which hold tools that no manifest names. */
  readonly keepsFolders?: boolean;
  /** Its result may depend on any file of the project. */
  readonly readsSources?: boolean;
}

export function shellLine(words: readonly string[]): string {
  return words.map(quote).join(' ');
}

/** Such a tool builds with just what its files ask for, so all that can go wrong is a package missing from its cache. */
export function cached(manifest: RegExp, asks: RegExp, resolve: string): PackageManager {
  return {
    manifest,
    belongs: (file: string): boolean => !/(^|\/)(testdata|fixtures?|tests?|examples?)\//.test(file),
    read: (file: string, text: string): Need[] =>
      (text.match(asks) ?? []).map((line) => ({ file, name: '', wanted: line.trim() })),
    probe: (): boolean => false,
    install: (): Install => ({ shell: resolve, readsSources: true }),
  };
}

/** What package managers say when they cannot reach their registry. */
export const UNREACHABLE =
  /ENOTFOUND|ENOTCACHED|\bnetwork\b|EAI_AGAIN|ECONN|ETIMEDOUT|ENETUNREACH|allowlist refused|offline|resolve host|name resolution|dial tcp|dns error|NewConnectionError|ProxyError|certificate|\bE?40[13]\b/i;
