import { PipelineError } from './error.js';
import { parseJson } from './json.js';
import type { Value } from './value.js';

/** A JSON array, or names separated by commas or line breaks. */
export function parseList(text: string): readonly Value[] {
  const trimmed = text.trim();
  if (trimmed.startsWith('[')) return parseJson(trimmed) as readonly Value[];
  const names = trimmed.split(/[,\r\n]/).map((name) => name.trim());
  const quoted = names.find((name) => /^".*"]?$/.test(name));
  if (quoted) throw new PipelineError('badData', `${quoted} is in quotes, but the list does not start with "[".`);
  return names.filter((name) => name !== '');
}
