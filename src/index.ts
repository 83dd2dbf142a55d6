export {
  type ArgumentSchema,
  definePlugin,
  type FromSchema,
  type Plugin,
  type PluginContext,
  type PluginTool,
} from './tools/plugins/define.ts';
