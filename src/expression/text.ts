import { toJson } from '../core/json.js';
import type { Value } from '../core/value.js';
import { contentOf, isBinary } from './binary.js';
import { checkTextLength, checkWritable } from './limits.js';

/** Data Factory's rule: null is empty, booleans are True and False, arrays and objects are compact JSON. */
export function toText(value: Value): string {
  if (typeof value === 'string') return value;
  if (value === null) return '';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value !== 'object') return String(value);
  if (isBinary(value)) return contentOf(value).toString();
  checkWritable(value);
  const json = toJson(value);
  // Quotes and escapes were not counted above.
  checkTextLength(json.length);
  return json;
}

export function joinAsText(values: readonly Value[], delimiter = ''): string {
  let length = -delimiter.length;
  const texts = values.map((value) => {
    const text = toText(value);
    length += text.length + delimiter.length;
    checkTextLength(length);
    return text;
  });
  return texts.join(delimiter);
}

/** How often `part`, which is not empty, occurs without overlapping. */
export function countOccurrences(text: string, part: string): number {
  let count = 0;
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + part.length)) count++;
  return count;
}
