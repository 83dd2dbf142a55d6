/** A scripted outside agent. It sends its prompt to the model and runs the reply in a shell, until a reply ends in `#end`. */
export const AGENT = `
const { execSync } = require('node:child_process');
const messages = [{ role: 'user', content: require('node:fs').readFileSync('/dev/stdin', 'utf8') }];
const tools = [{ type: 'function', function: { name: 'write_file', description: 'Unused.', parameters: { type: 'object' } } }];
(async () => {
  for (;;) {
    const response = await fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
      method: 'POST',
      body: JSON.stringify({ model: 'any', messages, tools, stream: true }),
    });
    const events = (await response.text()).split('\\n').filter((line) => line.startsWith('data: {'));
    const script = events.map((line) => JSON.parse(line.slice(6)).choices?.[0]?.delta?.content ?? '').join('');
    messages.push({ role: 'assistant', content: script }, { role: 'user', content: 'output: ' + execSync(script || ':') });
    if (script.endsWith('#end')) return;
  }
})();`;

export const runs = (script: string) => ({ text: script });
export const ends = (script = ':') => ({ text: `${script} #end` });
