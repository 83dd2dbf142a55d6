/** For words that reach a forge, in a pull request or a commit message. A forge acts on some, even in a code span. */

const CLOSING =
  /\b((?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[\s:]+)(?=(?:[\w.-]+\/[\w.-]+)?#\d|gh-\d|https?:\/\/\S+\/(?:issues|pull)\/\d)/gi;
/** With a slash it is far more often a package, such as `@types/node`, than a team. */
const MENTION = /(?<!\w)@(?=[\w-])(?![\w-]+\/\w)/g;
const SKIPS_CI = /\[((?:skip|no)[ _-](?:ci|actions)|(?:ci|actions)[ _-]skip)\]/gi;

/** The text then closes no issue, calls nobody and switches no check off. */
export function disarm(text: string): string {
  return text.replace(CLOSING, '$1issue ').replace(MENTION, '＠').replace(SKIPS_CI, '($1)');
}

/** Matches a folder's path where `rest`, a pattern, follows it. */
export function matchFolder(folder: string, rest: string): RegExp {
  return new RegExp(`(?<![\\w.-])${folder.replace(/[^\w/]/g, '\\$&')}${rest}`, 'g');
}

/** Agents see the checkout at its real path, which names the user. */
export function makeRelative(text: string, root: string): string {
  return text.replace(matchFolder(root, '(?![\\w-]|\\.\\w)'), '.');
}
