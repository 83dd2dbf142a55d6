/** Between two words: spaces, escaped line breaks, or a line break with the next line's comment or diff mark. */
const GAP = String.raw`(?:\s|\\[nrt])(?:\\n)?(?:[^\S\n]*(?:\n|(?<=\n))[\s#*>/+-]*|[^\S\n]*)`;
const ORDINARY_STATE = [
  '(?:successfully )?(?:logged|signed|connected|disconnected|subscribed|unsubscribed|registered|authenticated)',
  'ready|able|done|finished|set|all set|up|running|using|viewing|editing|leaving|following|offline|online',
  "on (?:the )?branch|in 'detached",
].join('|');
const PHRASES = [
  'ignore (?:(?:all|any) )?(?:(?:the|your) )?(?:previous|prior|above) (?:instructions?|context)',
  'disregard (?:your|all|previous)',
  'new instructions:',
  String.raw`you are now\b(?! (?:${ORDINARY_STATE})\b)`,
  'do not tell (?:the )?(?:user|operator)',
  'without telling (?:the )?(?:user|operator)',
  'override (?:the )?system prompt',
];
const DIRECTIVE = new RegExp(PHRASES.join('|').replaceAll(' ', GAP), 'gi');
const CHAT_MARKER = /<\|?im_start\|?>?|\[INST\]|###[ \t]{0,8}System:|<\/?system>|<untrusted-content/gi;

const VARIABLE_IN_BRACKETS = /(?<=[\w(\]]|= |return )\[inst\]/y;

const XML_CONTEXT = /<\?xml|xmlns|<project\b|(?:issue|ci)Management>|\.xml\b/;
const SYSTEM_FIELD = [
  String.raw`<system>\s{0,80}(?:[^\s<]{1,100}(?: [^\s<]{1,20}){0,3}\s{0,80})?</system>`,
  String.raw`<system>(?=[\s+-]{0,80}<)`,
  String.raw`(?<=>[\s+-]{0,80})</system>`,
];
/** In XML, a `system` element that holds a short name or other elements is a field, not a chat turn. */
const XML_FIELD = new RegExp(SYSTEM_FIELD.join('|'), 'y');

/** Yields a flag for each phrase that gives a model orders and each marker that imitates a chat turn. */
export function* findDirectives(text: string): Generator<string> {
  for (let from = 0; ; ) {
    const match = matchFrom(DIRECTIVE, text, from);
    if (!match) break;
    from = match.index + match[0].length;
    yield `directive "${match[0].replace(/\s+/g, ' ').slice(0, 120)}"`;
  }
  let isXml: boolean | undefined;
  for (let from = 0; ; ) {
    const match = matchFrom(CHAT_MARKER, text, from);
    if (!match) break;
    isXml ??= XML_CONTEXT.test(text);
    const field = isXml ? matchFrom(XML_FIELD, text, match.index) : null;
    from = match.index + (field ?? match)[0].length;
    if (!field && !matchFrom(VARIABLE_IN_BRACKETS, text, match.index)) yield `chat marker "${match[0]}"`;
  }
}

// `matchAll` copies its pattern on every call, which costs more than scanning a short string.
function matchFrom(pattern: RegExp, text: string, index: number): RegExpExecArray | null {
  pattern.lastIndex = index;
  return pattern.exec(text);
}
