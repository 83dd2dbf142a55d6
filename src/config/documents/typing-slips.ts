/** What word processors, web pages and chat windows put into YAML, and that its author cannot see. */

const CURLY_QUOTED = /^[“”„‘’«][^“”„‘’«»]*[“”‘’»]$/;
const ODD_SPACE = String.raw`[\u00a0\u2000-\u200b\u202f\u2060\u3000\ufeff]`;
const ODD_EDGE = new RegExp(`^${ODD_SPACE}|${ODD_SPACE}$`);
const ODD_LAYOUT = new RegExp(`(?:^[ -]*|:)${ODD_SPACE}|${ODD_SPACE}:`, 'm');
const RETYPE = 'a no-break or invisible space, which YAML reads as a letter. Type a plain space in its place.';

/** Why an unquoted value is probably not the one that its author sees. */
export function findValueSlip(value: string): string | undefined {
  if (CURLY_QUOTED.test(value)) return 'Curly quotes become part of the value. Type straight ones: "…".';
  return ODD_EDGE.test(value) ? `This value starts or ends with ${RETYPE}` : undefined;
}

/** The likely cause of a document's errors. A parser often fails some lines away from it. */
export function findLayoutSlip(text: string): { offset: number; message: string } | undefined {
  const fence = text.search(/^```/m);
  if (fence >= 0) return { offset: fence, message: 'This is a Markdown code fence. Remove the lines of backticks.' };
  const offset = text.search(ODD_LAYOUT);
  return offset < 0 ? undefined : { offset, message: `This line holds ${RETYPE}` };
}
