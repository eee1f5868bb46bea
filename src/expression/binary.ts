import { isMap, type Value } from '../core/value.js';
import { checkTextLength } from './limits.js';

/** How Data Factory carries bytes, XML among them, in JSON. */
export type Binary = { readonly '$content-type': string; readonly $content: string };

export function isBinary(value: Value): value is Binary {
  return (
    isMap(value) &&
    typeof value.$content === 'string' &&
    typeof value['$content-type'] === 'string' &&
    Object.keys(value).length === 2
  );
}

export function toBinary(content: Buffer, type = 'application/octet-stream'): Binary {
  return { '$content-type': type, $content: toBase64(content) };
}

export function contentOf({ $content }: Binary): Buffer {
  return Buffer.from($content, 'base64');
}

export function toBase64(content: Buffer): string {
  checkTextLength(Math.ceil(content.length / 3) * 4);
  return content.toString('base64');
}
