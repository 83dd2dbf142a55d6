import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recoverCalls } from './text-calls.ts';

const JSON_CALL = '{"name":"ls","arguments":{"path":"src"}}';
const XML_CALL = '<function=ls><parameter=path>src</parameter></function>';

test.each([
  JSON_CALL,
  `[${JSON_CALL}]`,
  JSON_CALL.replace('arguments', 'parameters'),
  `\`\`\`json\n${JSON_CALL}\n\`\`\``,
  `Looking.\n<tool_call>\n${JSON_CALL}\n</tool_call>`,
  `Looking.\n\n${XML_CALL}</tool_call>`,
  '<tool_call>\r\n<function=ls>\r\n<parameter=path>\r\nsrc\r\n</parameter>\r\n</function>\r\n</tool_call>',
])('recovers %j', (text) => {
  expect(recoverCalls(text)?.calls).toEqual([{ id: '', name: 'ls', args: { path: 'src' } }]);
});

test.each([
  '',
  `The file says ${JSON_CALL}`,
  `For example:\n\`\`\`json\n${JSON_CALL}\n\`\`\``,
  `It printed ${XML_CALL}`,
  `It printed:\n${XML_CALL}\nwhich I ignored.`,
  `It printed:\n\`\`\`\n${XML_CALL}`,
  '{"name":"package","version":"1.0.0"}',
  '{"name":"f","parameters":{},"description":"a schema"}',
])('leaves %j as text', (text) => {
  expect(recoverCalls(text)).toBeUndefined();
});

test.each([
  '<function=ls><parameter=path>sr',
  '<function=ls><parameter=path>src</parameter>',
  `<tool_call>${JSON_CALL}`,
])('the unclosed %j has no arguments to run with', (text) => {
  expect(recoverCalls(text)?.calls).toEqual([{ id: '', name: 'ls', args: undefined }]);
});

test('a value comes back exactly, even one that holds tags', () => {
  const value = fc.array(fc.oneof(fc.string(), fc.constantFrom('\n', '</parameter>.', '<function=rm>', '```')));
  const property = fc.property(value, (parts) => {
    const content = parts.join('');
    const text = `<function=put>\n<parameter=content>\n${content}\n</parameter>\n</function>\n${XML_CALL}`;
    expect(recoverCalls(text)?.calls.map((call) => call.args)).toEqual([{ content }, { path: 'src' }]);
  });
  fc.assert(property, { seed: 7 });
});
