import { copy } from './copy.js';
import { forEach } from './for-each.js';
import { getMetadata } from './get-metadata.js';
import type { Kind } from './kind.js';
import { lookup } from './lookup.js';
import { setVariable } from './set-variable.js';

export const STEP_KINDS: Readonly<Record<string, Kind>> = {
  copy,
  forEach,
  lookup,
  getMetadata,
  setVariable,
};
