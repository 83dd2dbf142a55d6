import { Option } from 'commander';

export function noToolCallsOption(): Option {
  return new Option('--no-tool-calls', 'ask the model in plain text, for one that is too small to call tools');
}
