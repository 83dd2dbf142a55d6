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
  '<function_calls>\n<invoke name="ls">\n<parameter name="path">src</parameter>\n</invoke>\n</function_calls>',
  'Now.\n<｜DSML｜tool_calls>\n<｜DSML｜invoke name="ls">\n<｜DSML｜parameter name="path" string="true">src</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>',
  '<tool_call>ls\n<arg_key>path</arg_key>\n<arg_value>src</arg_value>\n</tool_call>',
])('recovers %j', (text) => {
  expect(recoverCalls(text)?.calls).toEqual([{ id: '', name: 'ls', args: { path: 'src' } }]);
});

test.each([
  '',
  '<function_calls></function_calls>',
  'It printed <invoke name="ls"></invoke>',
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
  '<invoke name="ls"><parameter name="path">src</parameter>',
  '<tool_call>ls<arg_key>path</arg_key><arg_value>src</arg_value>',
  '<|tool_call_begin|>ls:0<|tool_call_argument_begin|>{"path":"src"}',
  '[TOOL_CALLS]ls[ARGS]{"path":"sr',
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
