export type { Expression, Member, Template } from './ast.js';
export { evaluate } from './evaluator.js';
export { FUNCTIONS } from './functions/table.js';
export { inspectTemplate, type Reference } from './inspect.js';
export { loadFunctions } from './load.js';
export { findMisspelledFormats } from './misspelled-formats.js';
export { parseTemplate } from './template.js';
