/** Whatever else leaves this machine takes the same proxy as a model request. */
export { findProxy } from '../providers/proxy.ts';
